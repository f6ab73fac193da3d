import { type ChildProcess, spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { constants } from 'node:os'
import { ROOT } from '../lib/cli.js'

export interface Started {
  pid: number
  /** The exit code, or null after a signal. */
  ended: Promise<number | null>
  isRunning(): boolean
  /** Standard output and error so far. */
  output(): string
  /** Kills it, and all that it started. */
  kill(): void
}

const running = new Set<ChildProcess>()

export function childrenOf(pid: number): number[] {
  const { stdout, error } = spawnSync('pgrep', ['-P', String(pid)], { encoding: 'utf8' })
  if (error) throw new Error('This needs pgrep. Install procps.', { cause: error })
  return stdout.split('\n').filter(Boolean).map(Number)
}

/** A gateway puts each child in a process group of its own, so one signal to a group would miss them. */
function killTree(pid: number): void {
  const children = childrenOf(pid)
  try {
    process.kill(pid, 'SIGKILL')
  } catch {
    // It has ended by itself.
  }
  children.forEach(killTree)
}

function kill(child: ChildProcess): void {
  if (running.has(child) && child.pid) killTree(child.pid)
}

/** The program gets no environment but PATH and `env`, so that it finds no real key and no proxy. */
export function start(program: string, args: string[], env: Record<string, string>): Started {
  // Standard input stays open, since supergateway takes its end as the signal to stop.
  const child = spawn(program, args, { cwd: ROOT, env: { PATH: process.env.PATH, ...env } })
  running.add(child)
  child.once('exit', () => running.delete(child))
  let output = ''
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text) => {
      output += text
    })
  }
  return {
    pid: child.pid as number,
    ended: once(child, 'close').then(([status]) => status),
    isRunning: () => running.has(child),
    output: () => output,
    kill: () => kill(child),
  }
}

export async function finish(started: Started, withinMs: number): Promise<{ status: number | null; output: string }> {
  const timer = setTimeout(started.kill, withinMs)
  const status = await started.ended.finally(() => clearTimeout(timer))
  return { status, output: started.output() }
}

export function leaveNothingRunning(): void {
  process.once('exit', () => running.forEach(kill))
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.once(signal, () => process.exit(128 + constants.signals[signal]))
  }
}
