import { join } from 'node:path'
import postgres, { type Sql } from 'postgres'
import { LINTEL, type Place } from '../../scripts/lib/cli.js'
import { freePort } from '../../scripts/lib/ports.js'
import { type Cluster, startCluster } from '../../scripts/lib/postgres.js'
import { atExit, scratchFolder } from '../lib/cleanup.js'
import { addAccounts, installSeeding, PROJECT, type Terms } from '../lib/seed.js'
import { type ServerProcess, startProcess } from '../lib/server-process.js'
import { type Attempt, observe } from './client.js'
import type { Departure, Observation, Outage } from './evidence.js'

export const INSTANCES = [0, 1, 2]
export const OVERLAY = join(PROJECT, '../faults/overlay.yaml')

/** Three instances on one Postgres, behind a load balancer of sorts, and a record of all that happens to them. */
export class Deployment {
  readonly observations: Observation[] = []
  readonly outages: Outage[] = []
  readonly departures: Departure[] = []
  readonly terms: Terms[] = []
  readonly folder = scratchFolder()
  readonly logFile = join(this.folder, 'log')
  /** The harness's own connection, never through a pooler. */
  readonly sql: Sql
  private readonly servers: ServerProcess[] = []
  private readonly inRotation = new Set<number>()
  private turn = 0

  private constructor(
    readonly cluster: Cluster,
    readonly directUrl: string,
    private readonly ports: number[],
  ) {
    this.sql = postgres(directUrl, { max: 1, onnotice: () => {}, backoff: () => 0.05 })
  }

  /** The database is empty and its owner no superuser, as on managed Postgres. The instances start together. */
  static async start(): Promise<Deployment> {
    const cluster = await startCluster()
    atExit(cluster.remove)
    const administrator = postgres(cluster.url, { max: 1 })
    await administrator`create role operator login createrole`
    await administrator`create database service owner operator`
    await administrator.end()

    const url = `postgres://operator@127.0.0.1:${cluster.port}/service`
    const deployment = new Deployment(cluster, url, await Promise.all(INSTANCES.map(freePort)))
    await Promise.all(INSTANCES.map((instance) => deployment.launch(instance)))
    await installSeeding(deployment.sql)
    return deployment
  }

  get urls(): string[] {
    return this.servers.map(({ url }) => url)
  }

  /** Where the CLI runs. */
  get place(): Place {
    return { cwd: PROJECT, env: { DATABASE_URL: this.directUrl } }
  }

  startServer(databaseUrl: string, port?: number): Promise<ServerProcess> {
    const env = { DATABASE_URL: databaseUrl, LINTEL_PUBLIC_URL: `http://127.0.0.1:${this.ports[0]}` }
    return startProcess([...LINTEL, 'serve', '--overlay', OVERLAY], { cwd: PROJECT, env, port, logFile: this.logFile })
  }

  async launch(instance: number, databaseUrl = this.directUrl): Promise<void> {
    this.servers[instance] = await this.startServer(databaseUrl, this.ports[instance])
    this.inRotation.add(instance)
  }

  async signal(instance: number, signal: Departure['signal']): Promise<void> {
    this.inRotation.delete(instance)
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

  private nextInstance(): number {
    return [...this.inRotation][this.turn++ % this.inRotation.size] as number
  }
}
