# The service of the `upstream` row. It stands in front of bench/peers/api.ts, and has no code.
lintel: 1
name: upstream-mcp
version: 1.0.0
plans: [roomy, tight]
scopes:
  notes:read: { description: Read your notes }
  notes:write: { description: Write notes, implies: [notes:read] }
limits:
  key-messages: { counts: messages, per: key, max: 1000000, window: 60s }
  account-messages: { counts: messages, per: account, max: 4000000, window: 60s }
upstreams:
  api:
    url: ${UPSTREAM_URL}
    headers: { X-Account: "{account.name}" }
    untrusted: true
resources:
  note: { ownedBy: upstream }
tools:
  get_note:
    description: Reads one note.
    kind: reading
    scopes: [notes:read]
    upstream: api
    request: GET /notes/{noteId}
    input: { type: object, required: [noteId], properties: { noteId: { type: string } } }
    output:
      type: object
      required: [id, text]
      properties:
        id: { type: string }
        text: { type: string }
        createdAt: { type: string, format: date-time }
        tags: { type: array, items: { type: string } }
    ids: { /noteId: note }
    example: { noteId: any }
