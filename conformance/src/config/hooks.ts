import { spawn } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { SetupError } from './document.js'

const HOOK_TIMEOUT = 120_000

/** A shell command, or work of the kit's own in its place. */
export type Command = string | (() => Promise<void>)

/** Runs a target's commands, and those that are still owed when the run ends, however it ends. */
export class Hooks {
  readonly #runId = `kit-${randomBytes(6).toString('hex')}`
  readonly #owed = new Map<string, Command>()
  #last: Promise<unknown> = Promise.resolve()
  #closed = false

  run(name: string, command: Command): Promise<string> {
    if (this.#closed) return Promise.reject(new SetupError('The run was stopped.'))
    return this.#queue(name, command)
  }

  owe(name: string, command: Command | undefined): void {
    if (command) this.#owed.set(name, command)
  }

  async settle(name: string): Promise<void> {
    const command = this.#owed.get(name)
    this.#owed.delete(name)
    if (command) await this.#queue(name, command)
  }

  /** Runs what is owed, newest first, and returns what went wrong. */
  async close(): Promise<string[]> {
    this.#closed = true
    await this.#last
    const problems: string[] = []
    for (const name of [...this.#owed.keys()].reverse()) {
      await this.settle(name).catch((error: Error) => problems.push(error.message))
    }
    return problems
  }

  // One at a time, so that a signal cannot run outage.stop before outage.start is through.
  #queue(name: string, command: Command): Promise<string> {
    const output = this.#last.then(() =>
      typeof command === 'string' ? this.#spawn(name, command) : command().then(() => ''),
    )
    this.#last = output.catch(() => undefined)
    return output
  }

  #spawn(name: string, command: string): Promise<string> {
    return new Promise((resolve, reject) => {
      const env = { ...process.env, LINTEL_RUN_ID: this.#runId }
      const child = spawn(command, { shell: true, env, timeout: HOOK_TIMEOUT, stdio: ['ignore', 'pipe', 'pipe'] })
      const output = { stdout: '', stderr: '' }
      for (const stream of ['stdout', 'stderr'] as const) {
        child[stream].setEncoding('utf8').on('data', (text: string) => {
          output[stream] += text
        })
      }
      const finish = (code: number | null): void => {
        child.stdout.destroy()
        child.stderr.destroy()
        if (code === 0) resolve(output.stdout)
        else reject(new SetupError(`hooks.${name} failed (${code ?? 'stopped'}). ${output.stderr.trim()}`))
      }
      // A hook that starts a daemon leaves its pipes open, so `close` may never come.
      child.on('exit', (code) => setTimeout(finish, 500, code).unref())
      child.on('close', finish).on('error', reject)
    })
  }
}
