findings:
  - check: door.origin
    status: warning
    runs: [url, contract]
    why: The transport checks no Origin unless it is given allowedOrigins.
    confirm: |
      open
      rpc tools/list '{}' -H 'Origin: https://foreign.invalid' | status 200 | shows '"tools"'

  - check: batch.answers
    status: failed
    runs: [contract]
    why: Without sessions it agrees to 2025-03-26, which must take batches, and then refuses every batch.
    confirm: &no-batches |
      revision=2025-03-26
      initialize | shows '"protocolVersion":"2025-03-26"'
      batch 2 ping | status 400 | shows 'Batch requests are not supported'

  - check: batch.answers
    status: warning
    runs: [url]
    why: The same, where no contract promises that revision.
    confirm: *no-batches
