import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'

export const ROOT = fileURLToPath(new URL('../..', import.meta.url))

export interface Place {
  cwd?: string
  env?: NodeJS.ProcessEnv
}

export interface Finished {
  status: number | null
  stdout: string
  stderr: string
}

export interface Serving {
  url: string
  /** Only at an embedded database's first start. */
  demoKey: string | undefined
  /** Sends the signal, and resolves to the exit code. */
  stop(signal?: NodeJS.Signals): Promise<number | null>
}

const fromSource = (entry: string): string[] => [
  '--import',
  `file://${ROOT}node_modules/tsx/dist/loader.mjs`,
  ROOT + entry,
]
/** Whoever sets this has just built both packages. A command then starts in about half the time. */
const isCompiled = Boolean(process.env.TEST_COMPILED)
const SERVER = isCompiled ? [`${ROOT}dist/cli/main.js`] : fromSource('src/cli/main.ts')
/** For short runs, which end before optimising PGlite's WebAssembly has paid off. */
export const LINTEL = ['--liftoff-only', ...SERVER]
export const KIT = isCompiled ? [`${ROOT}conformance/dist/main.js`] : fromSource('conformance/src/main.ts')

/** A developer's .env may name a real database, so it is read only where the caller asks for it. */
const environment = (env?: NodeJS.ProcessEnv): NodeJS.ProcessEnv => ({
  ...process.env,
  LINTEL_ENV_FILE: 'none',
  ...env,
})

export async function lintel(args: string[], { cwd = ROOT, env }: Place = {}): Promise<Finished> {
  const child = spawn(process.execPath, [...LINTEL, ...args], { cwd, env: environment(env) })
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')])
  return { status, stdout, stderr }
}

/** Runs the kit with its output shown, and resolves to its exit code. */
export async function kit(args: string[], { cwd = ROOT, env }: Place = {}): Promise<number> {
  const child = spawn(process.execPath, [...KIT, ...args], { cwd, env: environment(env), stdio: 'inherit' })
  const [status] = await once(child, 'exit')
  return status ?? 1
}

/** Starts `lintel serve` on a free port, or with `host` an app that mounts the service. What it logs goes to stderr. */
export async function serve(args: string[], { cwd = ROOT, env }: Place = {}, host?: string): Promise<Serving> {
  const command = process.env.VITEST ? LINTEL : SERVER
  const program = host ? [...fromSource('scripts/mounted.ts'), '--host', host] : [...command, 'serve', '--json']
  const child = spawn(process.execPath, [...program, ...args], {
    cwd,
    env: environment({ PORT: '0', HOST: '127.0.0.1', LINTEL_LOG_LEVEL: 'error', ...env }),
    stdio: ['ignore', 'pipe', 'inherit'],
  })
  const exited = once(child, 'exit').then(([status]) => status as number | null)
  const started = await new Promise<Omit<Serving, 'stop'>>((resolve, reject) => {
    createInterface({ input: child.stdout }).on('line', (line) => {
      if (line.startsWith('{"service"')) resolve(JSON.parse(line))
      else console.error(line)
    })
    exited.then((status) => reject(new Error(`lintel serve ended with status ${status}.`)))
  })
  return {
    ...started,
    stop(signal = 'SIGTERM') {
      child.kill(signal)
      return exited
    },
  }
}
