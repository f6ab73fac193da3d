# 100, 10,000 or 100,000 calls a day by plan, with a link to upgrade in the refusal.
lintel: 1
name: daily-plans
plans: [free, pro, scale]
limits:
  daily:
    counts: calls
    per: account
    max: { free: 100, pro: 10000, scale: 100000 }
    period: day
    upgradeUrl: https://example.com/pricing?from=mcp
tools:
  search:
    description: Finds words.
    kind: reading
    input: { type: object, required: [query], properties: { query: { type: string, maxLength: 100 } } }
    output: { type: object, required: [hits], properties: { hits: { type: integer } } }
    example: { query: hello }
