# Every kind of limit and price, at sizes that a second of load reaches. The run moves the clock past midnight.
lintel: 1
name: limits-mcp
version: 1.0.0
instructions: Look things up, and keep notes.
toolTimeout: 6s
plans: [roomy, tight, capped]
http: { rateLimitHeaders: true }
scopes:
  notes:read: { description: Read your notes }
  notes:write: { description: Write notes, implies: [notes:read] }
limits:
  exports: { counts: running, tools: [export], per: account, max: 2 }
  looks: { counts: calls, tools: [look], per: account, algorithm: fixed, max: 5, window: 1s }
  searches: { counts: calls, tools: [search], per: account, algorithm: bucket, max: 4, window: 1s, burst: 6 }
  # These two also count the calls of the three above, so their headers show whether a refusal there used anything.
  minutely: { counts: calls, tools: [export, look, search], per: account, max: 10000, period: minute }
  daily: { counts: calls, tools: [export, look, search], per: account, max: { default: 10000, tight: 6 }, period: day }
  asks: { counts: calls, tools: [ask], per: account, max: 10000, window: 1m }
  pace: { counts: credits, per: account, max: { default: unlimited, capped: 12 }, window: 1s }
  spending: { counts: credits, per: account, max: { default: unlimited, capped: 18 }, period: day }
credits:
  holdGrace: 1s
  allowance: { amount: { roomy: 0, tight: 12, capped: 1000 }, period: day }
schemas:
  tag: { description: The note's text., type: string, maxLength: 100 }
  pause: { type: integer, minimum: 0, default: 0 }
  written: { type: object, required: [noteId], properties: { noteId: { type: string } } }
x-reading: &reading { kind: reading, scopes: [notes:read] }
x-acting: &acting { kind: acting, scopes: [notes:write] }
tools:
  look:
    <<: *reading
    description: Does nothing, in a fixed window.
  search:
    <<: *reading
    description: Does nothing, from a bucket.
  ask:
    <<: *reading
    description: Does nothing, under a limit that the operator changes.
  export:
    <<: *reading
    description: Works for prepareMs without the database, and logs when it starts and ends.
    timeout: 1m
    input: { type: object, properties: { prepareMs: { $ref: "#/schemas/pause" } } }
  buy_note:
    <<: *acting
    description: Works for prepareMs, then writes a note and keeps its transaction open for commitMs.
    paid: { exampleCost: 3 }
    input:
      type: object
      required: [tag]
      properties:
        tag: { $ref: "#/schemas/tag" }
        prepareMs: { $ref: "#/schemas/pause" }
        commitMs: { $ref: "#/schemas/pause" }
    output: { $ref: "#/schemas/written" }
    example: { tag: Hello }
  render:
    <<: *acting
    description: Does what buy_note does, for the credits that it wants. Unless it insists, it settles for its budget.
    paid: { metered: true, exampleCost: 3 }
    input:
      type: object
      required: [tag, wants]
      properties:
        tag: { $ref: "#/schemas/tag" }
        wants: { type: integer, minimum: 1 }
        insists: { type: boolean, default: false }
        prepareMs: { $ref: "#/schemas/pause" }
        commitMs: { $ref: "#/schemas/pause" }
    output:
      type: object
      required: [noteId, credits]
      properties: { noteId: { type: string }, credits: { type: integer } }
    example: { tag: Hello, wants: 3 }
