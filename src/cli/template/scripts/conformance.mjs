// Serves this project on a throwaway database and runs the conformance kit against it. Arguments go to the kit.
import { spawn } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { createInterface } from 'node:readline'

const SERVICE = '__service__'
/** The kit waits out each limit's window, so a short one makes a quick run. */
const WINDOW = '2s'
/** Other numbers for the run, for a quota that is too large or too small for the kit: `daily: { max: 500 }`. */
const LIMITS = {}

const require = createRequire(import.meta.url)

function programOf(name) {
  try {
    const manifest = require.resolve(`${name}/package.json`)
    return join(dirname(manifest), require(manifest).bin[name])
  } catch {
    console.error(`${name} is not installed. Add its tarball: npm install --save-dev ./vendor/${name}-VERSION.tgz`)
    process.exit(2)
  }
}

const kit = programOf('lintel-conformance')
const lintel = programOf('lintel')
const contract = `generated/${SERVICE}/contract.json`
const { limits = {} } = JSON.parse(readFileSync(contract, 'utf8'))
const changes = { ...LIMITS }
for (const name of Object.keys(limits)) if (limits[name].window) changes[name] = { window: WINDOW, ...LIMITS[name] }

const scratch = mkdtempSync(join(tmpdir(), 'conformance-'))
const overlay = join(scratch, 'overlay.yaml')
writeFileSync(overlay, JSON.stringify({ limits: changes }))

const throwaway = { DATABASE_URL: '', LINTEL_DATA_DIR: scratch, HOST: '127.0.0.1', PORT: '0', LINTEL_PUBLIC_URL: '' }
// The kit makes real calls, so nothing that .env names may be within their reach.
const env = { ...process.env, ...throwaway, LINTEL_ENV_FILE: 'none', LINTEL_LOG_LEVEL: 'error' }
// With this token, the kit gets its accounts and keys from the server.
env.LINTEL_FIXTURES_TOKEN = randomBytes(32).toString('hex')
const piped = { env, stdio: ['ignore', 'pipe', 'inherit'] }
const server = spawn(process.execPath, [lintel, 'serve', '--service', SERVICE, '--overlay', overlay, '--json'], piped)
const stopped = once(server, 'exit')
const started = new Promise((resolve) => {
  createInterface({ input: server.stdout }).on('line', (line) =>
    line.startsWith('{"service"') ? resolve(JSON.parse(line).url) : console.error(line),
  )
  stopped.then(() => resolve(undefined))
})

// The children get an interrupt too, and this process stays to clean up.
process.on('SIGINT', () => {})
process.exitCode = 2
try {
  const url = await started
  if (url) {
    const options = ['--contract', contract, '--overlay', overlay, '--strict', ...process.argv.slice(2)]
    const run = spawn(process.execPath, [kit, 'run', url, ...options], { env, stdio: 'inherit' })
    process.exitCode = (await once(run, 'exit'))[0] ?? 2
  }
} finally {
  server.kill()
  await stopped
  rmSync(scratch, { recursive: true, force: true })
}
