# yaml-language-server: $schema=../../node_modules/lintel/spec/lintel.schema.json
lintel: 1
name: "__service__"
version: 0.1.0
instructions: Keeps notes. Summarizing one costs credits, and get_credits shows the balance.

scopes:
  notes:read: { description: Read your notes and your balance }
  notes:write: { description: "Write, summarize and delete notes", implies: [notes:read] }

http:
  rateLimitHeaders: true

limits:
  key-messages: { counts: messages, per: key, max: 100, window: 10s }
  acting-calls: { counts: calls, kind: acting, per: account, max: 40, window: 10s }

resources:
  note:
    table: notes
    # How the conformance kit makes a note, looks at it and removes it.
    source: { tool: create_note, at: /noteId }
    read: get_note
    remove: delete_note

credits:
  balance: { tool: get_credits, at: /balance }

errors:
  note_too_short: This note has fewer than {least} words, so there is nothing to summarize. Read it with get_note.
