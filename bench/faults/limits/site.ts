import { fileURLToPath } from 'node:url'
import { eventually } from '../../../scripts/lib/wait.js'
import { compileDefinition } from '../../../src/compiler/compile.js'
import { type HoldsUntil, readBooks, SETTLE_MS } from '../books.js'
import { assertSucceeded } from '../builds.js'
import { Deployment } from '../deployment.js'
import type { Project } from '../projects.js'
import { holdLifetimeOf } from '../trial.js'
import { readBilling } from './billing.js'
import { Clock } from './clock.js'
import type { LimitsEvidence, TermsChange } from './evidence.js'
import { readRuns } from './runs.js'

const definition = compileDefinition(fileURLToPath(new URL('service', import.meta.url)))

/** A deployment of the service in `service/`, with what only its judges need. */
export class Site {
  readonly clock: Clock
  private readonly changes: TermsChange[] = []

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

  async setLimit(account: number, limit: string, max: number): Promise<void> {
    const from = performance.now()
    assertSucceeded(await this.deployment.lintel('limits', 'set', `account-${account}`, limit, String(max)))
    this.changes.push({ account, limit, max, from, doneAt: performance.now() })
  }

  /** For when no load runs. */
  async gatherEvidence(holdsUntil: HoldsUntil, unrecovered: number[] = []): Promise<LimitsEvidence> {
    const { deployment } = this
    const { observations, outages, departures, terms, sql } = deployment
    await eventually(() => readRuns(deployment).every(({ endedAt }) => Number.isFinite(endedAt)), SETTLE_MS)
    const [books, billing] = await Promise.all([
      readBooks(deployment, holdLifetimeOf(definition), holdsUntil),
      readBilling(deployment),
    ])
    return {
      observations,
      outages,
      departures,
      terms,
      unrecovered,
      books,
      ...billing,
      allowance: definition.credits?.allowance?.amount ?? 0,
      changes: this.changes,
      limits: [],
      days: this.clock.settings.length,
      rules: definition.limits,
      clock: this.clock.settings,
      runs: readRuns(deployment),
      seats: await sql<LimitsEvidence['seats']>`
        select id, expiry / 1000::float8 as "expiresAt" from lintel.seats where expiry > lintel.clock()`,
    }
  }
}
