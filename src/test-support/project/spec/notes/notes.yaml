# A service that exists to exercise the runtime.
lintel: 1
name: notes-mcp
version: 1.2.3
instructions: Keep notes.
http: { maxBodyBytes: 16 KiB, maxBatch: 10 }
plans: [free, pro]
scopes:
  notes:read: { description: Read your notes }
  notes:write: { description: Write notes, implies: [notes:read] }
limits:
  key-messages: { counts: messages, per: key, max: 100000, window: 60s }
  account-messages: { counts: messages, per: account, max: 200000, window: 60s }
files: { maxBytes: 1 KiB, quotaBytes: 3 KiB, errors: [not_text] }
resources:
  note: { table: notes, source: { tool: create_note, at: /noteId }, read: get_note }
  ticket: {}
credits:
  balance: { tool: get_credits, at: /balance }
errors:
  note_locked: This note is locked by {who} until {until}.
  title_taken: You have a note with that title.
  not_text: That upload is not text.
schemas:
  script:
    description: What the handler does, in order.
    type: array
    items: { type: string }
    default: []
tools:
  echo:
    description: Returns its arguments.
    kind: reading
    scopes: [notes:read]
    input:
      type: object
      properties:
        text: { type: string, maxLength: 15000 }
        count: { type: integer, minimum: 1, maximum: 1000 }
        ratio: { type: number }
        flag: { type: boolean }
        colour: { type: string, enum: [red, green] }
        tags: { type: array, maxItems: 3, items: { type: string } }
        sizes: { type: array, items: { type: integer } }
        point: { type: object, required: [x], properties: { x: { type: number } } }
        labels: { type: object, additionalProperties: { type: string } }
    output: { type: object, required: [json], properties: { json: { type: string } } }
  whoami:
    description: Describes the caller.
    kind: reading
    output:
      type: object
      required: [account, plan, user, sqlUser]
      properties:
        { account: { type: string }, plan: { type: string }, user: { type: string }, sqlUser: { type: string } }
  get_credits:
    description: Shows the balance.
    kind: reading
    scopes: [notes:read]
    output:
      type: object
      required: [balance, held, usedToday]
      properties: { balance: { type: integer }, held: { type: integer }, usedToday: { type: integer } }
  list_notes:
    description: Lists notes, with no WHERE clause.
    kind: reading
    scopes: [notes:read]
    output:
      type: object
      required: [notes]
      properties:
        notes:
          type: array
          items: { type: object, required: [text], properties: { text: { type: string, x-untrusted: true } } }
  get_note:
    description: Reads one note.
    kind: reading
    scopes: [notes:read]
    input:
      type: object
      required: [noteId]
      properties: { noteId: { type: string }, others: { type: array, items: { type: string } } }
    output: { type: object, required: [text], properties: { text: { type: string, x-untrusted: true } } }
    ids: { /noteId: note, /others/*: note }
    example: { noteId: any, others: [any] }
  get_ticket:
    description: Reads a ticket that lives elsewhere.
    kind: reading
    input: { type: object, required: [ticketId], properties: { ticketId: { type: string } } }
    ids: { /ticketId: ticket }
    example: { ticketId: any }
  inspect:
    description: Runs a script in a reading tool.
    kind: reading
    timeout: 1s
    input: { type: object, properties: { script: { $ref: "#/schemas/script" } } }
  create_note:
    description: Writes a note, then runs a script.
    kind: acting
    scopes: [notes:write]
    timeout: 2s
    input:
      type: object
      required: [text]
      properties: { text: { type: string }, title: { type: string }, script: { $ref: "#/schemas/script" } }
    output: { type: object, required: [noteId], properties: { noteId: { type: string } } }
    errors: [note_locked, title_taken]
    example: { text: Hello }
  buy_note:
    description: Runs a script, then writes a note for a price and runs another.
    kind: acting
    scopes: [notes:write]
    timeout: 5s
    paid: { exampleCost: 3 }
    input:
      type: object
      required: [price]
      properties:
        price: { type: number }
        charge: { type: number }
        parentId: { type: string }
        before: { $ref: "#/schemas/script" }
        script: { $ref: "#/schemas/script" }
    output: { type: object, required: [noteId], properties: { noteId: { type: string } } }
    ids: { /parentId: note }
    example: { price: 3, parentId: any }
  keep_file:
    description: Stores, publishes, reads, removes or awaits a file.
    kind: acting
    scopes: [notes:write]
    input:
      type: object
      required: [action]
      properties:
        action: { type: string, enum: [store, publish, await, link, read, remove] }
        text: { type: string, default: "" }
        contentType: { type: string, default: text/plain }
        script: { $ref: "#/schemas/script" }
    output: { type: object, properties: { id: { type: string }, url: { type: string }, text: { type: string } } }
    example: { action: store }
