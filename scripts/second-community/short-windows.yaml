# Give this to both the server and the kit as --overlay, and a run takes seconds.
limits:
  reading-calls: { window: 2s }
  acting-calls: { window: 2s }
  connections: { window: 2s }
