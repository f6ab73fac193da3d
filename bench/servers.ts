import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import postgres, { type Sql } from 'postgres'
import { ROOT } from '../scripts/lib/cli.js'
import { freePort } from '../scripts/lib/ports.js'
import { type Cluster, startCluster } from '../scripts/lib/postgres.js'
import type { Database } from '../src/store/database.js'
import { tryOpenEmbedded } from '../src/store/embedded/open.js'
import { assertSucceeded, type Build, runCli } from './faults/builds.js'
import { benchProject, type Project } from './faults/projects.js'
import { atExit, scratchFolder } from './lib/cleanup.js'
import { AMPLE, addAccounts, installSeeding } from './lib/seed.js'
import { type ServerProcess, startProcess } from './lib/server-process.js'
import { upstreamProject } from './upstream/project.js'

const ON_POSTGRES = ['small', 'large', 'exchanges', 'headers', 'bucket', 'distant', 'upstream'] as const
type OnPostgres = (typeof ON_POSTGRES)[number]
export type ServerName = 'nothing' | 'h3' | 'sdk1' | 'sdk2' | 'mcp-lite' | 'api' | 'embedded' | OnPostgres

export interface Target extends ServerProcess {
  /** The database's processes, whose CPU time is counted too. */
  databaseIds(): number[]
  /** How many round trips to the database it has made in series, where a relay counts them. */
  roundTrips?(): Promise<number>
}

/** Accounts have four keys each. The tight ones are numbered after the small ones. */
export const ACCOUNTS = { small: 250, tight: 8, large: 25_000 }
export const PROFILES = join(ROOT, '.lintel/profiles')
/** With its grant, an account has 40 entries in the ledger. */
const PAST_CALLS = 39
const AMPLY = { max: 1_000_000, window: '60s' }
/** What these servers' specs have beyond the benchmark's own. */
const ADDITIONS: Partial<Record<OnPostgres, object>> = {
  exchanges: { limits: { connections: { counts: 'key-exchanges', per: 'ip', ...AMPLY } } },
  headers: { http: { rateLimitHeaders: true } },
  bucket: { limits: { requests: { counts: 'requests', per: 'key', algorithm: 'bucket', ...AMPLY } } },
}
const DISTANCE_MS = 1

const isOnPostgres = (name: string): name is OnPostgres => ON_POSTGRES.some((one) => one === name)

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
  private readonly relays: ServerProcess[] = []
  private cluster: Cluster | undefined
  private project: Project | undefined
  /** Known once a Postgres has been needed. */
  postgresVersion: string | undefined

  constructor(
    private readonly build: Build,
    private readonly profile: boolean,
  ) {}

  async get(name: ServerName): Promise<Target> {
    const target = this.started.get(name) ?? (await this.start(name))
    this.started.set(name, target)
    return target
  }

  /** Resolves to a way to start one more server on the small database. */
  async launcher(): Promise<() => Promise<ServerProcess>> {
    await this.get('small')
    const { cli, folder } = await this.plainProject()
    const env = { DATABASE_URL: new URL('small', this.cluster?.url).href }
    return () => startProcess([cli, 'serve'], { cwd: folder, env, pollMs: 5 })
  }

  /** Gracefully, so that profiles get written. */
  async stop(): Promise<void> {
    await Promise.all([...this.started.values()].map((target) => target.stop()))
    await Promise.all(this.relays.map((relay) => relay.stop()))
  }

  private async start(name: ServerName): Promise<Target> {
    if (isOnPostgres(name)) return this.startOnPostgres(name)
    const server = await (name === 'embedded' ? this.startEmbedded() : this.startPeer(name))
    return { ...server, databaseIds: () => [] }
  }

  private async plainProject(): Promise<Project> {
    this.project ??= await benchProject(this.build)
    return this.project
  }

  private projectFor(name: OnPostgres): Promise<Project> {
    if (name === 'upstream') return upstreamProject(this.build)
    return ADDITIONS[name] ? benchProject(this.build, ADDITIONS[name]) : this.plainProject()
  }

  private async startPeer(name: string, env?: NodeJS.ProcessEnv): Promise<ServerProcess> {
    const { default: ts } = await import('typescript')
    const compilerOptions = { module: ts.ModuleKind.ESNext, target: ts.ScriptTarget.ES2023 }
    const peers = join(ROOT, 'bench/peers')
    for (const file of readdirSync(peers)) {
      const { outputText } = ts.transpileModule(readFileSync(join(peers, file), 'utf8'), { compilerOptions })
      writeFileSync(join(this.folder, file.replace(/ts$/, 'js')), outputText)
    }
    return startProcess([join(this.folder, `${name}.js`)], { env })
  }

  private async startOnPostgres(name: OnPostgres): Promise<Target> {
    if (!this.cluster) {
      this.cluster = await startCluster()
      atExit(this.cluster.remove)
    }
    const project = await this.projectFor(name)
    const url = await this.createDatabase(this.cluster, name, project)
    const roundTrips = name === 'distant' ? await this.putRelayIn(url) : undefined
    const upstream = name === 'upstream' && { UPSTREAM_URL: new URL((await this.get('api')).url).origin }
    const server = await this.serve(name, project, { DATABASE_URL: url.href, ...upstream })
    return { ...server, databaseIds: this.cluster.processIds, roundTrips }
  }

  private async createDatabase(cluster: Cluster, name: OnPostgres, project: Project): Promise<URL> {
    const administrator = postgres(cluster.url, { max: 1 })
    await administrator`create database ${administrator(name)}`
    this.postgresVersion = String(administrator.parameters.server_version)
    await administrator.end()

    const url = new URL(name, cluster.url)
    const env = { DATABASE_URL: url.href }
    assertSucceeded(await runCli(project, ['migrate'], env))
    const sql = postgres(url.href, { max: 1 })
    await installSeeding(sql)
    await (name === 'large' ? seedLarge : seedSmall)(sql)
    // Otherwise the seeding's aftermath would fall into some row's round.
    await sql`vacuum analyze`
    await sql`checkpoint`
    await sql.end()
    assertSucceeded(await runCli(project, ['credits', 'verify'], env))
    return url
  }

  /** Points the URL at a new relay, and resolves to a way to read its count. */
  private async putRelayIn(url: URL): Promise<() => Promise<number>> {
    const port = String(await freePort())
    const env = { RELAY_PORT: port, DATABASE_PORT: url.port, DELAY_MS: String(DISTANCE_MS) }
    const relay = await this.startPeer('relay', env)
    this.relays.push(relay)
    url.port = port
    return async () => Number(await (await fetch(relay.url)).text())
  }

  private async startEmbedded(): Promise<ServerProcess> {
    const project = await this.plainProject()
    const env = { LINTEL_DATA_DIR: this.folder }
    assertSucceeded(await runCli(project, ['migrate'], env))
    const { sql, close } = (await tryOpenEmbedded(join(this.folder, 'bench'), async () => {})) as Database
    await installSeeding(sql)
    await seedSmall(sql)
    await close()
    return this.serve('embedded', project, env)
  }

  private serve(name: string, { cli, folder }: Project, env: NodeJS.ProcessEnv): Promise<ServerProcess> {
    const profiling = ['--cpu-prof', `--cpu-prof-dir=${PROFILES}`, `--cpu-prof-name=${name}.cpuprofile`]
    return startProcess([...(this.profile ? profiling : []), cli, 'serve'], { cwd: folder, env })
  }
}
