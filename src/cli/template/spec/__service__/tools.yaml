# yaml-language-server: $schema=../../node_modules/lintel/spec/lintel.schema.json
schemas:
  note:
    type: object
    required: [noteId, text]
    properties:
      noteId: { type: string }
      # Somebody else may have written it, so the agent is told to read it as data.
      text: { type: string, x-untrusted: true }
  noteId:
    type: object
    required: [noteId]
    properties:
      noteId: { type: string, description: From create_note or list_notes. }

tools:
  list_notes:
    description: List your newest notes.
    kind: reading
    scopes: [notes:read]
    input:
      type: object
      properties:
        limit: { type: integer, minimum: 1, maximum: 100, default: 20 }
    output:
      type: object
      required: [notes]
      properties:
        notes: { type: array, items: { $ref: "#/schemas/note" } }

  get_note:
    description: Read one note.
    kind: reading
    scopes: [notes:read]
    input: { $ref: "#/schemas/noteId" }
    output: { $ref: "#/schemas/note" }
    # Lintel checks that the caller owns this note before the handler runs.
    ids: { /noteId: note }
    example: { noteId: any }

  create_note:
    description: Write a note.
    kind: acting
    scopes: [notes:write]
    input:
      type: object
      required: [text]
      properties:
        text: { type: string, minLength: 1, maxLength: 10000 }
    output: { $ref: "#/schemas/noteId" }
    example: { text: Buy milk on the way home. The shop closes at six. }

  delete_note:
    description: Delete a note for good.
    kind: acting
    destructive: true
    scopes: [notes:write]
    input: { $ref: "#/schemas/noteId" }
    output: { $ref: "#/schemas/noteId" }
    ids: { /noteId: note }
    example: { noteId: any }

  summarize_note:
    description: Summarize a note. Costs 2 credits.
    kind: acting
    scopes: [notes:write]
    paid: { exampleCost: 2 }
    input: { $ref: "#/schemas/noteId" }
    output:
      type: object
      required: [summary]
      properties:
        summary: { type: string, x-untrusted: true }
    ids: { /noteId: note }
    errors: [note_too_short]
    example: { noteId: any }

  get_credits:
    description: Show how many credits your account has.
    kind: reading
    scopes: [notes:read]
    output:
      type: object
      required: [balance]
      properties:
        balance: { type: integer }
