import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { promisify } from 'node:util'
import postgres, { type Sql } from 'postgres'
import type { Finished } from '../../scripts/lib/cli.js'
import { freePort } from '../../scripts/lib/ports.js'
import { type Cluster, startCluster } from '../../scripts/lib/postgres.js'
import { atExit, scratchFolder } from '../lib/cleanup.js'
import { addAccounts, installSeeding, type Terms } from '../lib/seed.js'
import { type ServerProcess, startProcess } from '../lib/server-process.js'
import { runCli } from './builds.js'
import { type Attempt, observe } from './client.js'
import type { Departure, Observation, Outage } from './evidence.js'
import type { Project } from './projects.js'

/** Instances on one Postgres, behind a load balancer of sorts, and a record of all that happens to them. */
export class Deployment {
  readonly observations: Observation[] = []
  readonly outages: Outage[] = []
  readonly departures: Departure[] = []
  readonly terms: Terms[] = []
  readonly folder = scratchFolder()
  readonly logFile = join(this.folder, 'log')
  /** The harness's own connection, never through a pooler. */
  readonly sql: Sql
  readonly servers: ServerProcess[] = []
  private readonly inRotation = new Set<number>()
  private turn = 0

  private constructor(
    readonly cluster: Cluster,
    readonly directUrl: string,
    private readonly ports: number[],
    /** What an instance runs from its next launch. */
    public project: Project,
  ) {
    this.sql = postgres(directUrl, { max: 1, onnotice: () => {}, backoff: () => 0.05 })
  }

  /** The database is empty and its owner no superuser, as on managed Postgres. No instance runs yet. */
  static async create(project: Project, instances: number): Promise<Deployment> {
    const cluster = await startCluster()
    atExit(cluster.remove)
    const administrator = postgres(cluster.url, { max: 1 })
    await administrator`create role operator login createrole`
    await administrator`create database service owner operator`
    await administrator.end()

    const url = `postgres://operator@127.0.0.1:${cluster.port}/service`
    return new Deployment(cluster, url, await Promise.all(Array.from({ length: instances }, freePort)), project)
  }

  static async start(project: Project, instances: number): Promise<Deployment> {
    const deployment = await Deployment.create(project, instances)
    await deployment.open()
    return deployment
  }

  get instances(): number[] {
    return [...this.ports.keys()]
  }

  get urls(): string[] {
    return this.servers.map(({ url }) => url)
  }

  lintel(...args: string[]): Promise<Finished> {
    return runCli(this.project, args, { DATABASE_URL: this.directUrl })
  }

  /** Runs statements as the superuser, each in a transaction of its own. */
  async administer(...statements: string[]): Promise<void> {
    const administrator = postgres(this.cluster.url, { max: 1, database: 'service' })
    for (const statement of statements) await administrator.unsafe(statement)
    await administrator.end()
  }

  /** What was written before would otherwise reach the disk during a timed step, and hold up its commits. */
  async flushDisk(): Promise<void> {
    await this.administer('checkpoint')
    await promisify(execFile)('sync')
  }

  /** The instances start together. */
  async open(): Promise<void> {
    await Promise.all(this.instances.map((instance) => this.launch(instance)))
    await installSeeding(this.sql)
  }

  async launch(instance: number, databaseUrl = this.directUrl): Promise<void> {
    const { cli, folder, overlay } = this.project
    this.servers[instance] = await startProcess([cli, 'serve', ...(overlay ? ['--overlay', overlay] : [])], {
      cwd: folder,
      env: { DATABASE_URL: databaseUrl, LINTEL_PUBLIC_URL: `http://127.0.0.1:${this.ports[0]}` },
      port: this.ports[instance],
      logFile: this.logFile,
    })
    this.inRotation.add(instance)
  }

  /** The instance gets no new calls. */
  withdraw(instance: number): void {
    this.inRotation.delete(instance)
  }

  async signal(instance: number, signal: Departure['signal']): Promise<void> {
    this.withdraw(instance)
    const at = performance.now()
    const exitCode = await (this.servers[instance] as ServerProcess).stop(signal)
    this.departures.push({ instance, signal, at, goneAt: performance.now(), exitCode })
  }

  /** Returns the new account's number. */
  async addAccount(terms: Terms): Promise<number> {
    const account = this.terms.push(terms) - 1
    await addAccounts(this.sql, account, 1, terms)
    return account
  }

  async call(attempt: Attempt, instance = this.nextInstance()): Promise<Observation> {
    const observation = await observe(instance, this.urls[instance] as string, attempt)
    this.observations.push(observation)
    return observation
  }

  /** Frees the machine for later steps. */
  async remove(): Promise<void> {
    await Promise.all(this.servers.map((server) => server.stop('SIGKILL')))
    await this.sql.end({ timeout: 0 })
    this.cluster.remove()
  }

  private nextInstance(): number {
    return [...this.inRotation][this.turn++ % this.inRotation.size] as number
  }
}
