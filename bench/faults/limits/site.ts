import { fileURLToPath } from 'node:url'
import { eventually } from '../../../scripts/lib/wait.js'
import { compileDefinition } from '../../../src/compiler/compile.js'
import { type HoldsUntil, readBooks, SETTLE_MS } from '../books.js'
import { Deployment } from '../deployment.js'
import type { Project } from '../projects.js'
import { holdLifetimeOf } from '../trial.js'
import { Clock } from './clock.js'
import type { LimitsEvidence } from './evidence.js'
import { readRuns } from './runs.js'

/** A deployment of the service in `service/`, with what only its judges need. */
export class Site {
  readonly clock: Clock

  constructor(readonly deployment: Deployment) {
    this.clock = new Clock(deployment)
  }

  /** Only a site that starts so can move its clock. */
  static async start(project: Project, instances: number): Promise<Site> {
    const site = new Site(await Deployment.create(project, instances))
    await site.clock.install()
    await site.deployment.open()
    return site
  }

  /** For when no load runs. */
  async gatherEvidence(holdsUntil: HoldsUntil, unrecovered: number[] = []): Promise<LimitsEvidence> {
    const { deployment } = this
    const { observations, outages, departures, terms, sql } = deployment
    const definition = compileDefinition(fileURLToPath(new URL('service', import.meta.url)))
    await eventually(() => readRuns(deployment).every(({ endedAt }) => Number.isFinite(endedAt)), SETTLE_MS)
    const books = await readBooks(deployment, holdLifetimeOf(definition), holdsUntil)
    return {
      observations,
      outages,
      departures,
      terms,
      unrecovered,
      books,
      limits: [],
      days: this.clock.settings.length,
      rules: [...definition.limits],
      clock: this.clock.settings,
      runs: readRuns(deployment),
      seats: await sql<LimitsEvidence['seats']>`
        select id, expiry / 1000::float8 as "expiresAt" from lintel.seats where expiry > lintel.clock()`,
    }
  }
}
