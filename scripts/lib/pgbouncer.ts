import { spawn } from 'node:child_process'
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { freePort } from './ports.js'
import { unprivilegedFolder } from './postgres.js'
import { eventually } from './wait.js'

/** A throwaway PgBouncer in transaction mode, on loopback. */
export interface Pooler {
  /** The same user and database, through the pooler. */
  url: string
  remove(): void
}

const START_PATIENCE_MS = 10_000

export function findPgBouncer(): string | undefined {
  const folders = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin']
  return folders.map((folder) => join(folder, 'pgbouncer')).find(existsSync)
}

export async function startPgBouncer(databaseUrl: string): Promise<Pooler> {
  const program = findPgBouncer()
  if (!program) throw new Error('This needs pgbouncer. Install it, or put it on the PATH.')
  const { folder, asOwner } = unprivilegedFolder()
  const url = new URL(databaseUrl)
  const port = await freePort()
  const log = join(folder, 'log')
  const settings = [
    '[databases]',
    `* = host=${url.hostname} port=${url.port}`,
    '[pgbouncer]',
    'listen_addr = 127.0.0.1',
    `listen_port = ${port}`,
    'unix_socket_dir =',
    'pool_mode = transaction',
    'auth_type = trust',
    'auth_file = users.txt',
    'logfile = log',
    // By default it stays away for 15 s from a server that was down.
    'server_login_retry = 1',
  ]
  writeFileSync(join(folder, 'pgbouncer.ini'), `${settings.join('\n')}\n`)
  writeFileSync(join(folder, 'users.txt'), `"${url.username}" ""\n`)

  const [command, ...args] = [...asOwner, program, 'pgbouncer.ini']
  const child = spawn(command as string, args, { cwd: folder, stdio: 'ignore' })
  const logged = (): string => (existsSync(log) ? readFileSync(log, 'utf8') : '')
  const remove = (): void => {
    child.kill('SIGKILL')
    rmSync(folder, { recursive: true, force: true })
  }

  const isUp = (): boolean => logged().includes('process up')
  await eventually(() => isUp() || child.exitCode !== null, START_PATIENCE_MS)
  if (!isUp()) {
    const failure = new Error(`PgBouncer did not start.\n${logged()}`)
    remove()
    throw failure
  }
  url.port = String(port)
  return { url: url.href, remove }
}
