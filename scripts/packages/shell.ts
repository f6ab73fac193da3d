import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { delimiter } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'

const PATIENCE_MS = 240_000

/** A user's terminal: nothing of the npm that runs this script, and none of this repository's programs or settings. */
function usersEnvironment(): NodeJS.ProcessEnv {
  const own = /^(npm_(?!config_(cache|registry|userconfig)$)|INIT_CWD$|LINTEL_|GITHUB_|DATABASE_URL$|PORT$|HOST$)/
  const inherited = Object.entries(process.env).filter(([name]) => !own.test(name))
  const path = (process.env.PATH ?? '').split(delimiter).filter((folder) => !folder.includes('node_modules'))
  return {
    ...Object.fromEntries(inherited),
    PATH: path.join(delimiter),
    NO_COLOR: '1',
    npm_config_prefer_offline: 'true',
    npm_config_audit: 'false',
    npm_config_fund: 'false',
    // If a program is missing, npx must fail rather than fetch a package of that name.
    npm_config_yes: 'false',
  }
}

/** One bash, which keeps its folder, variables and jobs from command to command, and ends at the first that fails. */
export class Shell {
  /** Of stdout and stderr together. */
  output = ''
  private readonly bash
  private commands = 0

  constructor(cwd: string, env: NodeJS.ProcessEnv = {}) {
    // A process group of its own, so that closing it ends the servers that it started.
    this.bash = spawn('bash', ['-e', '-o', 'pipefail'], { cwd, env: { ...usersEnvironment(), ...env }, detached: true })
    for (const stream of [this.bash.stdout, this.bash.stderr]) {
      stream.setEncoding('utf8').on('data', (text: string) => {
        this.output += text
      })
    }
    process.once('exit', this.kill)
  }

  /** Resolves to what the commands printed. */
  async run(commands: string): Promise<string> {
    const from = this.output.length
    const done = `\n[done ${++this.commands}]\n`
    this.bash.stdin.write(`{\n${commands}\n} </dev/null 2>&1\nprintf '%s' '${done}'\n`)
    await this.until(() => this.output.includes(done, from), commands)
    return this.output.slice(from, this.output.indexOf(done, from))
  }

  async waitFor(pattern: RegExp, from = 0): Promise<RegExpExecArray> {
    const find = (): RegExpExecArray | null => pattern.exec(this.output.slice(from))
    await this.until(() => find() !== null, `waiting for ${pattern}`, PATIENCE_MS / 4)
    return find() as RegExpExecArray
  }

  async close(): Promise<void> {
    process.off('exit', this.kill)
    // The pipes close when the last process of the group has ended.
    const closed = this.bash.stdout.closed || once(this.bash.stdout, 'close')
    this.kill()
    await closed
  }

  private readonly kill = (): void => {
    try {
      process.kill(-(this.bash.pid as number))
    } catch {
      // It has ended already.
    }
  }

  private async until(isMet: () => boolean, what: string, patienceMs = PATIENCE_MS): Promise<void> {
    const giveUpAt = Date.now() + patienceMs
    while (!isMet()) {
      const problem = this.bash.exitCode !== null ? 'Failed' : Date.now() > giveUpAt ? 'Timed out' : undefined
      await sleep(50)
      if (problem && !isMet()) throw new Error(`${this.output}\n\n${problem}: ${what}`)
    }
  }
}
