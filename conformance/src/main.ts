#!/usr/bin/env node
import { setMaxListeners } from 'node:events'
import { cli } from './cli.js'
import { kitInfo } from './package-info.js'

/** npm passes a signal on to a child that already has it, which is not the user's second. */
const ECHO_TIME = 1000

const [stopping, hurrying] = [new AbortController(), new AbortController()]
setMaxListeners(0, stopping.signal, hurrying.signal)
let stoppedAt = Number.POSITIVE_INFINITY

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
  process.on(signal, () => {
    if (performance.now() - stoppedAt > ECHO_TIME) hurrying.abort()
    if (stopping.signal.aborted) return
    console.error('Stopping: removing what the run made, and running its hooks. Another signal ends any wait.')
    stoppedAt = performance.now()
    stopping.abort()
  })
}
// A closed pipe, as after `| head`, must not end the process before it has cleaned up.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined)

process.exitCode = await cli(process.argv.slice(2), {
  out: (text) => console.log(text),
  err: (text) => console.error(text),
  env: process.env,
  colour: Boolean(process.stdout.isTTY && process.stderr.isTTY && !process.env.NO_COLOR),
  program: process.argv[1]?.includes('node_modules') ? ['npx', kitInfo.name] : [kitInfo.name],
  signal: stopping.signal,
  secondSignal: hurrying.signal,
})
