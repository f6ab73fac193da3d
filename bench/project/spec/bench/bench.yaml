# The service that the benchmark and the fault runs call.
lintel: 1
name: bench-mcp
version: 1.0.0
instructions: Echo text, and keep notes.
toolTimeout: 6s
plans: [roomy, tight]
scopes:
  notes:read: { description: Read your notes }
  notes:write: { description: Write notes, implies: [notes:read] }
limits:
  key-messages: { counts: messages, per: key, max: { roomy: 1000000, tight: 10 }, window: 60s }
  account-messages: { counts: messages, per: account, max: { roomy: 4000000, tight: 15 }, window: 60s }
resources:
  note: { table: notes, source: { tool: create_note, at: /noteId }, read: get_note }
credits:
  balance: { tool: get_credits, at: /balance }
  holdGrace: 1s
schemas:
  tag: { description: The note's text., type: string, maxLength: 100 }
  pause: { type: integer, minimum: 0, maximum: 2500, default: 0 }
  written: { type: object, required: [noteId], properties: { noteId: { type: string } } }
tools:
  echo:
    description: Returns its text.
    kind: reading
    scopes: [notes:read]
    input: { type: object, required: [text], properties: { text: { type: string, maxLength: 1000 } } }
    output: { type: object, required: [text], properties: { text: { type: string } } }
    example: { text: Hello }
  paid_echo:
    description: Returns its text, for one credit.
    kind: acting
    scopes: [notes:write]
    paid: { exampleCost: 1 }
    input: { type: object, required: [text], properties: { text: { type: string, maxLength: 1000 } } }
    output: { type: object, required: [text], properties: { text: { type: string } } }
    example: { text: Hello }
  get_credits:
    description: Shows the balance, and how much of it is held.
    kind: reading
    scopes: [notes:read]
    output:
      { type: object, required: [balance, held], properties: { balance: { type: integer }, held: { type: integer } } }
  get_note:
    description: Reads one note.
    kind: reading
    scopes: [notes:read]
    input: { type: object, required: [noteId], properties: { noteId: { type: string } } }
    output: { type: object, required: [text], properties: { text: { type: string } } }
    ids: { /noteId: note }
    example: { noteId: any }
  create_note:
    description: Writes a note, then keeps its transaction open for commitMs.
    kind: acting
    scopes: [notes:write]
    input:
      type: object
      required: [tag]
      properties: { tag: { $ref: "#/schemas/tag" }, commitMs: { $ref: "#/schemas/pause" } }
    output: { $ref: "#/schemas/written" }
    example: { tag: Hello }
  buy_note:
    description: Works for prepareMs, then does what create_note does, for three credits.
    kind: acting
    scopes: [notes:write]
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
