// Starts this server, and runs the kit on it as docs/compatibility.md tells a third party to. Arguments go to the kit.
import { spawn } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { kit, ROOT } from '../lib/cli.js'

const env = { LINTEL_FIXTURES_TOKEN: randomBytes(32).toString('hex'), PORT: '0' }
const overlay = ['--overlay', join(import.meta.dirname, 'short-windows.yaml')]
const contract = ['--contract', join(ROOT, 'generated/community/contract.json')]
const server = spawn(
  process.execPath,
  [...process.execArgv, join(import.meta.dirname, 'main.ts'), ...contract, ...overlay],
  {
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'inherit'],
  },
)
// A server that ends before its first line must not read as a pass.
process.exitCode = 2
try {
  const [line] = await once(createInterface({ input: server.stdout }), 'line')
  const options = ['--contract', 'community', '--strict', ...overlay, ...process.argv.slice(2)]
  process.exitCode = await kit(['run', JSON.parse(line).url, ...options], { env })
} finally {
  server.kill()
}
