# Most kinds of limit and price side by side, where each is in the others' way.
lintel: 1
name: all-at-once
plans: [free, pro]
http: { rateLimitHeaders: true }
limits:
  messages: { counts: messages, per: account, max: { default: 60, pro: 600 }, window: 1m }
  reports: { counts: calls, tools: [report], per: account, max: { free: 0, pro: 30 }, period: hour }
  searches: { counts: calls, tools: [search], per: key, algorithm: bucket, max: 10, window: 1s, burst: 20 }
  exports: { counts: running, tools: [export], per: account, max: 2 }
  spending: { counts: credits, per: account, max: 500, period: month }
  planned: { counts: calls, per: user, max: 100, period: minute, enforce: false }
credits:
  balance: { tool: get_credits, at: /balance }
  allowance: { amount: { free: 100, pro: 5000 }, period: month }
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
  export:
    description: Exports rows, for a credit each.
    kind: acting
    paid: { metered: true, exampleCost: 5 }
    input:
      type: object
      required: [rows]
      properties: { rows: { type: integer, minimum: 1, maximum: 1000 } }
    output: { type: object, required: [rows], properties: { rows: { type: integer } } }
    example: { rows: 5 }
  get_credits:
    description: Shows the balance.
    kind: reading
    output: { type: object, required: [balance], properties: { balance: { type: integer } } }
