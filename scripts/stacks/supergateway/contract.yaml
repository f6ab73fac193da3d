lintel: 1
name: mcp-servers/everything
protocols: [2025-03-26, 2025-06-18, 2025-11-25]
http: { maxBodyBytes: 100 KiB, accept: strict }
tools:
  echo: { kind: reading, example: { message: Hello } }
  get-sum: { kind: reading, example: { a: 1, b: 2 } }
  get-structured-content: { kind: reading, example: { location: Chicago } }
  # It sleeps for `duration` seconds.
  trigger-long-running-operation: { kind: reading, fuzz: false, example: { duration: 0.1, steps: 1 } }
  gzip-file-as-resource: { kind: acting, openWorld: true }
