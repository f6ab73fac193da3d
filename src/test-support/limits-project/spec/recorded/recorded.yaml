# A monthly quota that is recorded and not enforced, a ceiling on an hour's spending, and at most 5 keys on a plan.
lintel: 1
name: recorded
plans: [starter, business]
limits:
  monthly: { counts: calls, per: account, max: { starter: 40, business: 5000 }, period: month, enforce: false }
  hourly-spending: { counts: credits, per: account, max: { default: 60, business: 600 }, window: 1h }
  keys: { counts: keys, per: account, max: { starter: 5, business: unlimited } }
credits:
  balance: { tool: get_credits, at: /balance }
  dailyDefault: 500
tools:
  search:
    description: Finds words.
    kind: reading
    input: { type: object, required: [query], properties: { query: { type: string, maxLength: 100 } } }
    output: { type: object, required: [hits], properties: { hits: { type: integer } } }
    example: { query: hello }
  report:
    description: Writes a report.
    kind: acting
    paid: { price: 3 }
    output: { type: object, required: [done], properties: { done: { type: boolean } } }
  get_credits:
    description: Shows the balance.
    kind: reading
    output: { type: object, required: [balance], properties: { balance: { type: integer } } }
