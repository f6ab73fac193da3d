import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { expect, test } from 'vitest'

const PROGRAM = `
  import { createLog, flushLog } from ${JSON.stringify(new URL('log.ts', import.meta.url).href)}
  const log = createLog('info')
  log.info('unread')
  await flushLog(log)
  process.exit(7)`

test('a process whose log nobody reads any more still ends', async () => {
  const flags = ['--import', 'tsx', '--input-type=module', '--eval', PROGRAM]
  const child = spawn(process.execPath, flags, {
    stdio: ['ignore', 'pipe', 'inherit'],
    timeout: 20_000,
    killSignal: 'SIGKILL',
  })
  child.stdout.destroy()
  expect(await once(child, 'exit')).toEqual([7, null])
})
