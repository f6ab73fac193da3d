lintel: 1
name: notes
protocols: [2025-03-26, 2025-06-18, 2025-11-25]
http: { maxBodyBytes: 100 KiB, accept: strict, rateLimitHeaders: true }
auth: { uniform: false } # requireBearerAuth says "Token has expired"
missingScope: tool-error
scopes:
  notes:read: {}
  notes:write: {}
limits:
  key-requests: { counts: requests, per: key, max: 40, window: 2s, algorithm: fixed, refusal: http }
resources:
  note: { source: { tool: create_note, at: /noteId }, read: get_note, remove: delete_note }
tools:
  create_note: { kind: acting, scopes: [notes:write], example: { text: Buy milk } }
  get_note: { kind: reading, scopes: [notes:read], ids: { /noteId: note }, example: { noteId: n_1 } }
  list_notes: { kind: reading, scopes: [notes:read], example: {} }
  delete_note:
    kind: acting
    destructive: true
    scopes: [notes:write]
    ids: { /noteId: note }
    example: { noteId: n_1 }
