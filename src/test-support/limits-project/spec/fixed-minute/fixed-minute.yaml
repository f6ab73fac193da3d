# 50 calls for each user in a fixed minute, with RateLimit headers on every answer.
lintel: 1
name: fixed-minute
http: { rateLimitHeaders: true }
limits:
  calls: { counts: calls, per: user, max: 50, period: minute, refusal: http }
tools:
  search:
    description: Finds words.
    kind: reading
    input: { type: object, required: [query], properties: { query: { type: string, maxLength: 100 } } }
    output: { type: object, required: [hits], properties: { hits: { type: integer } } }
    example: { query: hello }
