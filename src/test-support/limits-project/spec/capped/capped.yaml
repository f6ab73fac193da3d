# A monthly spending cap, and at most 2 exports running at once.
lintel: 1
name: capped
plans: [free, pro]
http: { rateLimitHeaders: true }
limits:
  spending: { counts: credits, per: account, max: 500, period: month }
  exports: { counts: running, tools: [export], per: account, max: 2 }
credits:
  balance: { tool: get_credits, at: /balance }
  allowance: { amount: { free: 100, pro: 5000 }, period: month }
tools:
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
