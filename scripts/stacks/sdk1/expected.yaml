findings:
  - check: door.origin
    status: warning
    runs: [url, contract]
    why: createMcpExpressApp checks Host, but not Origin.
    confirm: |
      open
      rpc tools/list '{}' -H 'Origin: https://foreign.invalid' | status 200 | shows '"tools"'

  - check: tools.plain-refusals
    status: failed
    runs: [url, contract]
    why: Unless NODE_ENV is production, Express answers broken JSON with a stack trace that shows the server's paths.
    confirm: |
      post '{"jsonrpc":' | status 400 | shows 'at .*node_modules/body-parser'

  - check: batch.counting
    status: warning
    runs: [url, contract]
    why: The limiter counts HTTP requests, so one batch makes more calls than two windows allow.
    confirm: |
      open 2025-03-26
      answered=$(batch 90 tools/call '{"name":"list_notes","arguments":{}}' | shows 'q=40; w=2' | grep -c structuredContent)
      test "$answered" -eq 90

  - check: isolation.session
    status: warning
    runs: [url, contract]
    why: A session is not tied to its key, so another account that joins it and repeats a request id gets that answer.
    confirm: |
      open
      answers_cross
