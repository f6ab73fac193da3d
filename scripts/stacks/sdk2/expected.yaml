findings:
  - check: tools.plain-refusals
    status: failed
    runs: [url, contract]
    why: Unless NODE_ENV is production, Express answers broken JSON with a stack trace that shows the server's paths.
    confirm: |
      post '{"jsonrpc":' | status 400 | shows 'at .*node_modules/body-parser'
