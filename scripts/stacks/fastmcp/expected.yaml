findings:
  - check: door.origin
    status: warning
    runs: [url, contract]
    why: FastMCP checks no Origin.
    confirm: |
      open
      rpc tools/list '{}' -H 'Origin: https://foreign.invalid' | status 200 | shows '"tools"'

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
    runs: [url, contract]
    why: A session is not tied to its key, so another account that joins it and repeats a request id gets that answer.
    confirm: |
      open
      answers_cross
