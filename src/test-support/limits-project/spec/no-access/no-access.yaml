# No access on the free plan, 30 a minute on the next, unlimited on the last.
lintel: 1
name: no-access
plans: [free, team, enterprise]
http: { rateLimitHeaders: true }
limits:
  calls: { counts: calls, per: account, max: { free: 0, team: 30, enterprise: unlimited }, window: 1m }
tools:
  search:
    description: Finds words.
    kind: reading
    input: { type: object, required: [query], properties: { query: { type: string, maxLength: 100 } } }
    output: { type: object, required: [hits], properties: { hits: { type: integer } } }
    example: { query: hello }
