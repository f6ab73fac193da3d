import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, openSync, readFileSync } from 'node:fs'
import { devNull } from 'node:os'
import { text } from 'node:stream/consumers'
import { freePort } from '../../scripts/lib/ports.js'
import { eventually } from '../../scripts/lib/wait.js'
import { atExit } from './cleanup.js'

export interface ServerProcess {
  url: string
  port: number
  pid: number
  /** Resolves to the exit code, or to null if a signal ended it. */
  stop(signal?: NodeJS.Signals): Promise<number | null>
}

export interface Launch {
  cwd?: string
  env?: NodeJS.ProcessEnv
  port?: number
  /** Where stdout goes. Left out, it is discarded. */
  logFile?: string
  /** How often it is asked whether it has started. */
  pollMs?: number
}

const START_PATIENCE_MS = 60_000

/** Settings of the caller's own deployment must not reach a throwaway server. */
export function cleanEnvironment(): NodeJS.ProcessEnv {
  const isSetting = (name: string): boolean => /^(LINTEL_|PG|DATABASE_URL$|NODE_OPTIONS$)/.test(name)
  const inherited = Object.entries(process.env).filter(([name]) => !isSetting(name))
  return { ...Object.fromEntries(inherited), LINTEL_ENV_FILE: 'none' }
}

/** Runs `node ARGS` as a server on loopback, and resolves once it answers. */
export async function startProcess(args: string[], launch: Launch = {}): Promise<ServerProcess> {
  const port = launch.port ?? (await freePort())
  const origin = `http://127.0.0.1:${port}`
  const log = openSync(launch.logFile ?? devNull, 'a')
  const child = spawn(process.execPath, args, {
    cwd: launch.cwd,
    env: { ...cleanEnvironment(), HOST: '127.0.0.1', PORT: String(port), ...launch.env },
    stdio: ['ignore', log, 'pipe'],
  })
  closeSync(log)
  atExit(() => child.kill('SIGKILL'))
  const complaints = text(child.stderr as NodeJS.ReadableStream)
  const exited = once(child, 'exit').then(([status]) => status as number | null)

  const answers = (): Promise<boolean> =>
    fetch(`${origin}/health`, { signal: AbortSignal.timeout(START_PATIENCE_MS) }).then(
      () => true,
      () => false,
    )
  const inTime = await eventually(() => child.exitCode !== null || answers(), START_PATIENCE_MS, launch.pollMs)
  if (!inTime || child.exitCode !== null) {
    child.kill('SIGKILL')
    throw new Error(`A server did not start (status ${await exited}): ${await complaints}`)
  }
  return {
    url: `${origin}/mcp`,
    port,
    pid: child.pid as number,
    stop(signal = 'SIGTERM') {
      child.kill(signal)
      return exited
    },
  }
}

/** The lines of a Lintel log at the level `error`. */
export function errorsIn(logFile: string): string[] {
  return readFileSync(logFile, 'utf8')
    .split('\n')
    .filter((line) => line.startsWith('{"level":50'))
}
