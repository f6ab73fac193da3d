findings:
  - check: door.origin
    status: warning
    runs: [url, contract]
    why: FastMCP checks no Origin.
    confirm: |
      open
      rpc tools/list '{}' -H 'Origin: https://foreign.invalid' | status 200 | shows '"tools"'

  - check: auth.challenge
    status: warning
    runs: [url, contract]
    why: The 401 that the README throws has no WWW-Authenticate, which HTTP asks of every 401.
    confirm: |
      key= initialize | status 401 | lacks '^www-authenticate:'

  - check: protocol.sessions
    status: warning
    runs: [url, contract]
    why: A valid key without a session id gets 401 invalid_token, where the specification recommends 400.
    confirm: |
      open
      session= rpc tools/list | status 401 | shows invalid_token

  - check: scopes.borrowed-session:create_note
    status: failed
    runs: [contract]
    why: canAccess is asked only when a session opens, so a read-only key can write in a full key's session.
    confirm: |
      key=$READ_KEY open
      key=$READ_KEY call create_note '{"text":"Refused"}' | shows 'Unknown tool'
      open
      key=$READ_KEY call create_note '{"text":"By the reader"}' | shows 'Created note'
      call list_notes | shows 'By the reader'

  - check: scopes.borrowed-session:delete_note
    status: failed
    runs: [contract]
    why: In the same way, a read-only key can delete.
    confirm: |
      open
      note=$(call create_note '{"text":"Keep this"}' | grep -oE 'n_[0-9]+')
      key=$READ_KEY call delete_note "{\"noteId\":\"$note\"}" | shows 'Deleted note'
      call get_note "{\"noteId\":\"$note\"}" | shows 'no such note'

  - check: isolation.session
    status: warning
    runs: [contract]
    why: A session is not tied to its key, so another account can have its answers replayed with Last-Event-ID.
    confirm: |
      open 2025-11-25
      call create_note '{"text":"Only for acme"}' | shows 'Created note'
      event=$(call list_notes | header id | sed -n 1p)
      # The stream stays open, so curl ends by its timeout.
      { key=$OTHER_KEY http -H "Last-Event-ID: $event" --max-time 1 || true; } | shows 'Only for acme'
