# 10 requests a second with bursts of 20.
lintel: 1
name: bursts
http: { rateLimitHeaders: true }
limits:
  requests: { counts: requests, per: key, algorithm: bucket, max: 10, window: 1s, burst: 20 }
tools:
  search:
    description: Finds words.
    kind: reading
    input: { type: object, required: [query], properties: { query: { type: string, maxLength: 100 } } }
    output: { type: object, required: [hits], properties: { hits: { type: integer } } }
    example: { query: hello }
