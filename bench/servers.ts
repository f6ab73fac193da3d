import { execFileSync } from 'node:child_process'
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import postgres, { type Sql } from 'postgres'
import { ROOT } from '../scripts/lib/cli.js'
import { type Cluster, startCluster } from '../scripts/lib/postgres.js'
import type { Database } from '../src/store/database.js'
import { tryOpenEmbedded } from '../src/store/embedded/open.js'
import { atExit, scratchFolder } from './lib/cleanup.js'
import { AMPLE, addAccounts, installSeeding, PROJECT } from './lib/seed.js'
import { cleanEnvironment, type ServerProcess, startProcess } from './lib/server-process.js'

export type ServerName = 'nothing' | 'h3' | 'sdk1' | 'sdk2' | 'mcp-lite' | 'small' | 'large' | 'embedded'

export interface Target extends ServerProcess {
  /** The database's processes, whose CPU time is counted too. */
  databaseIds(): number[]
}

/** Accounts have four keys each. The tight ones are numbered after the small ones. */
export const ACCOUNTS = { small: 250, tight: 8, large: 25_000 }
export const PROFILES = join(ROOT, '.lintel/profiles')
/** With its grant, an account has 40 entries in the ledger. */
const PAST_CALLS = 39
const CLI = join(ROOT, 'dist/cli/main.js')

/** Runs the built CLI to its end. */
export function runCli(args: string[], cwd: string, env?: NodeJS.ProcessEnv): void {
  execFileSync(process.execPath, [CLI, ...args], { cwd, env: { ...cleanEnvironment(), ...env }, encoding: 'utf8' })
}

async function seedSmall(sql: Sql): Promise<void> {
  await addAccounts(sql, 0, ACCOUNTS.small, AMPLE)
  await addAccounts(sql, ACCOUNTS.small, ACCOUNTS.tight, { ...AMPLE, plan: 'tight' })
}

async function seedLarge(sql: Sql): Promise<void> {
  await addAccounts(sql, 0, ACCOUNTS.large, AMPLE)
  await sql`select bench.add_history(${ACCOUNTS.large}, ${PAST_CALLS})`
}

/** Starts each server when it is first needed. No process has a TypeScript loader but what Lintel itself brings. */
export class Servers {
  private readonly folder = scratchFolder()
  private readonly started = new Map<ServerName, Target>()
  private cluster: Cluster | undefined
  /** Known once a Postgres has been needed. */
  postgresVersion: string | undefined

  constructor(private readonly profile: boolean) {}

  async get(name: ServerName): Promise<Target> {
    const target = this.started.get(name) ?? (await this.start(name))
    this.started.set(name, target)
    return target
  }

  /** Gracefully, so that profiles get written. */
  async stop(): Promise<void> {
    await Promise.all([...this.started.values()].map((target) => target.stop()))
  }

  private async start(name: ServerName): Promise<Target> {
    if (name === 'small' || name === 'large') return this.startOnPostgres(name)
    const server = await (name === 'embedded' ? this.startEmbedded() : this.startPeer(name))
    return { ...server, databaseIds: () => [] }
  }

  private async startPeer(name: string): Promise<ServerProcess> {
    const { default: ts } = await import('typescript')
    const compilerOptions = { module: ts.ModuleKind.ESNext, target: ts.ScriptTarget.ES2023 }
    const peers = join(ROOT, 'bench/peers')
    for (const file of readdirSync(peers)) {
      const { outputText } = ts.transpileModule(readFileSync(join(peers, file), 'utf8'), { compilerOptions })
      writeFileSync(join(this.folder, file.replace(/ts$/, 'js')), outputText)
    }
    return startProcess([join(this.folder, `${name}.js`)])
  }

  private async startOnPostgres(name: 'small' | 'large'): Promise<Target> {
    if (!this.cluster) {
      this.cluster = await startCluster()
      atExit(this.cluster.remove)
    }
    const { url, processIds } = this.cluster
    const administrator = postgres(url, { max: 1 })
    await administrator`create database ${administrator(name)}`
    this.postgresVersion = String(administrator.parameters.server_version)
    await administrator.end()

    const env = { DATABASE_URL: new URL(name, url).href }
    runCli(['migrate'], PROJECT, env)
    const sql = postgres(env.DATABASE_URL, { max: 1 })
    await installSeeding(sql)
    await (name === 'large' ? seedLarge : seedSmall)(sql)
    // Otherwise the seeding's aftermath would fall into some row's round.
    await sql`vacuum analyze`
    await sql`checkpoint`
    await sql.end()
    runCli(['credits', 'verify'], PROJECT, env)
    return { ...(await this.serve(name, env)), databaseIds: processIds }
  }

  private async startEmbedded(): Promise<ServerProcess> {
    const env = { LINTEL_DATA_DIR: this.folder }
    runCli(['migrate'], PROJECT, env)
    const { sql, close } = (await tryOpenEmbedded(join(this.folder, 'bench'), async () => {})) as Database
    await installSeeding(sql)
    await seedSmall(sql)
    await close()
    return this.serve('embedded', env)
  }

  private serve(name: string, env: NodeJS.ProcessEnv): Promise<ServerProcess> {
    const profiling = ['--cpu-prof', `--cpu-prof-dir=${PROFILES}`, `--cpu-prof-name=${name}.cpuprofile`]
    return startProcess([...(this.profile ? profiling : []), CLI, 'serve'], { cwd: PROJECT, env })
  }
}
