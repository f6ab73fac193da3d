#!/usr/bin/env node
import { setMaxListeners } from 'node:events'
import { cli } from './cli.js'

const stopping = new AbortController()
setMaxListeners(0, stopping.signal)

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
  // npm passes a signal on to a child that already has it, so a repeat must not cut the teardown short.
  process.on(signal, () => {
    if (!stopping.signal.aborted) console.error('Stopping: removing what the run made, and running its hooks.')
    stopping.abort()
  })
}

process.exitCode = await cli(process.argv.slice(2), {
  out: (text) => console.log(text),
  err: (text) => console.error(text),
  env: process.env,
  colour: Boolean(process.stdout.isTTY && process.stderr.isTTY && !process.env.NO_COLOR),
  signal: stopping.signal,
})
