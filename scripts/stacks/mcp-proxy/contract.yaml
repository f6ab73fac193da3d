lintel: 1
name: notes
protocols: [2025-03-26, 2025-06-18, 2025-11-25, 2026-07-28]
http: { health: /ping }
resources:
  note: { source: { tool: create_note, at: /noteId }, read: get_note, remove: delete_note }
tools:
  create_note: { kind: acting, example: { text: Buy milk } }
  get_note: { kind: reading, ids: { /noteId: note }, example: { noteId: n_1 } }
  list_notes: { kind: reading, example: {} }
  delete_note:
    kind: acting
    destructive: true
    ids: { /noteId: note }
    example: { noteId: n_1 }
