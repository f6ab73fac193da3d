findings:
  - check: door.origin
    status: warning
    runs: [url, contract]
    why: The transport checks no Origin unless it is told to.
    confirm: |
      open
      rpc tools/list '{}' -H 'Origin: https://foreign.invalid' | status 200 | shows '"tools"'

  - check: tools.plain-refusals
    status: failed
    runs: [url, contract]
    why: Unless NODE_ENV is production, Express answers broken JSON with a stack trace that shows the server's paths.
    confirm: |
      post '{"jsonrpc":' | status 400 | shows 'at .*node_modules/body-parser'

  - check: isolation.concurrent
    status: failed
    runs: [url, contract]
    why: The one transport routes answers by request id alone, so the later caller gets the earlier one's.
    confirm: |
      answers_cross
