# What staging changes of the spec: `lintel serve --overlay` and the kit's `--overlay` both get this file.
# The kit waits out each limit's window, so short ones make a quick run. Name each limit that has a window.
limits:
  key-messages: { window: 2s }
  acting-calls: { window: 2s }
