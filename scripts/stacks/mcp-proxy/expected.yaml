findings:
  - check: door.origin
    status: warning
    runs: [url, contract]
    why: mcp-proxy checks no Origin.
    confirm: |
      open
      rpc tools/list '{}' -H 'Origin: https://foreign.invalid' | status 200 | shows '"tools"'
