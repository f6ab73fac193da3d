import {
  capacityFor,
  countsNewKeys,
  countsRequests,
  countsTraffic,
  dependsOnPlan,
  type Kind,
  type Limit,
  maxFor,
  type RateCounts,
  selects,
} from '../config/limit.js'
import type { Key } from '../config/target.js'
import { inSeconds, millisecondsOf } from '../config/units.js'
import type { Progress } from '../progress.js'
import { CutShort, QuotaSkip, Skip } from '../verdict.js'
import { Budget } from './budget.js'

/** What one HTTP request asks of the server's limits. */
export interface Demand {
  key?: Key
  messages: number
  tools: string[]
}

/** Ordinary checks leave most of a quota alone. Bursts, their rehearsals and cleaning up may take more. */
export type Purpose = 'check' | 'rehearsal' | 'burst' | 'cleanup'

const QUOTA_SHARE: Record<Purpose, number> = { check: 1 / 3, rehearsal: 2 / 3, burst: 2 / 3, cleanup: 1 }
/** Where every request counts, the checks of the protocol alone would not fit in a third. */
const SHARE_OF_REQUESTS = 0.9
/** Of a quota that the run may use up, only its own checks need what is left. */
const SHARE_OF_EXHAUSTIBLE = 2 / 3

/** Keeps the kit inside the contract's limits, so that they never fail an unrelated check. */
export class Pacer {
  readonly kinds = new Map<string, Kind>()
  /** The quota that is being checked, and may be used up. */
  draining?: Limit
  /** Requests that are owed at the end. A run that cannot wait for a window keeps room for them. */
  owed = 0
  readonly #budgets = new Map<string, Budget>()
  readonly #acceptedAt = new Map<string, number>()
  readonly #startedAt = performance.now()

  constructor(
    private readonly limits: Limit[],
    private readonly progress: Progress,
    private readonly exhaustible: string[] = [],
  ) {}

  budgetOf(limit: Limit, key: Key | undefined): Budget {
    // Callers without a key share nothing with those who have one.
    const ip = key?.account === 'anonymous' ? key.account : ''
    const holder = { ip, key: key?.token, account: key?.account, user: `${key?.account}/${key?.user}` }[limit.per]
    const plan = key?.plan
    const name = `${limit.name}/${holder}/${maxFor(limit, plan)}/${capacityFor(limit, plan)}`
    if (!this.#budgets.has(name)) this.#budgets.set(name, new Budget(limit, plan))
    return this.#budgets.get(name) as Budget
  }

  /** The budgets that a request draws on, and how much of each. */
  chargesOf(demand: Demand): [Budget, number][] {
    return this.limits
      .filter((limit) => limit.per === 'ip' || demand.key?.account)
      .map((limit): [Budget, number] => [this.budgetOf(limit, demand.key), this.#amountOf(limit, demand)])
      .filter(([budget, amount]) => amount > 0 && Number.isFinite(budget.max))
  }

  allowanceOf({ limit, max, windowMs, usedUp }: Budget, purpose: Purpose): number {
    if (usedUp) return 0
    if (limit.isQuota) {
      const mayDrain = purpose !== 'check' && limit === this.draining
      const share = Math.max(
        QUOTA_SHARE[purpose],
        countsRequests(limit) ? SHARE_OF_REQUESTS : 0,
        this.exhaustible.includes(limit.name) ? SHARE_OF_EXHAUSTIBLE : 0,
      )
      return mayDrain ? max : Math.floor(max * share)
    }
    const keepsRoom = purpose !== 'cleanup' && countsTraffic(limit) && windowMs > this.progress.timeLeft
    return purpose === 'burst'
      ? max
      : max - Math.max(headroomOf(limit, max), keepsRoom ? Math.min(this.owed, max >> 1) : 0)
  }

  /** How many such requests fit right now. */
  room(demand: Demand, purpose: Purpose, except?: Limit): number {
    const charges = this.chargesOf(demand).filter(([budget]) => budget.limit !== except)
    const fits = charges.map(([budget, amount]) => (this.allowanceOf(budget, purpose) - budget.used) / amount)
    return Math.max(0, Math.floor(Math.min(...fits)))
  }

  /** Counts a request at once. Call the result when its answer is in. */
  record(demand: Demand): (outcome: { accepted: boolean; served: boolean }) => void {
    const charges = this.chargesOf(demand)
    const uses = charges.map(([budget, amount]) => budget.add(amount))
    return ({ accepted, served }) => {
      const at = performance.now()
      for (const use of uses) Object.assign(use, { at, surelyCounted: served })
      const tool = served && demand.messages === 1 && demand.tools[0]
      if (tool) for (const [budget] of charges) budget.served.add(tool)
      if (accepted && demand.key) this.#acceptedAt.set(demand.key.token, at)
    }
  }

  /** Waits until the request fits, then counts it. */
  async take(demand: Demand, purpose: Purpose): Promise<ReturnType<Pacer['record']>> {
    // Nothing may come between the last look and the count.
    while (this.room(demand, purpose) < 1) await this.waitForRoom(demand, purpose)
    return this.record(demand)
  }

  async waitForRoom(demand: Demand, purpose: Purpose): Promise<void> {
    while (this.room(demand, purpose) < 1) {
      const levels = this.chargesOf(demand).map(([budget, amount]): [Budget, number] => {
        const { limit, max, used } = budget
        const level = this.allowanceOf(budget, purpose) - amount
        if (max === 0) throw lacksAccess(limit)
        if (budget.usedUp) throw new QuotaSkip(`Needs keys whose ${limit.name} is not used up.`)
        if (level < 0 || (limit.isQuota && used > level)) {
          const reason = `Needs more of ${limit.name} (${max} per ${limit.period ?? limit.window}) than the kit takes.`
          const advice = `${reason} Use keys with a larger allowance, or raise it for the run.`
          if (countsRequests(limit)) {
            throw new CutShort(`${advice} It is whole again in ${inSeconds(budget.timeUntil(0))}.`).among(advice)
          }
          throw limit.isQuota ? new QuotaSkip(advice) : new Skip(advice, 'circumstance')
        }
        return [budget, level]
      })
      await this.waitFor(levels)
    }
  }

  /** Waits until each budget has no more in use than its level. */
  async waitFor(levels: [Budget, number][], purpose = 'room in'): Promise<void> {
    for (;;) {
      const waits = levels.map(([budget, level]) => ({ budget, time: budget.timeUntil(level) }))
      const [longest] = waits.sort((a, b) => b.time - a.time)
      if (!longest || longest.time <= 0) return
      await this.progress.wait(longest.time, `${purpose} ${longest.budget.limit.name}`)
    }
  }

  /** Waits for a whole window without traffic. An earlier run may have used the keys until this one began. */
  async idle(demands: Demand[]): Promise<void> {
    const budgets = demands.flatMap((demand) => this.chargesOf(demand).map(([budget]) => budget))
    const windowed = budgets.filter(({ limit }) => !limit.isQuota)
    await this.waitFor(
      windowed.map((budget) => [budget, 0]),
      'an idle window of',
    )
    const settledAt = this.#startedAt + Math.max(0, ...windowed.map(({ span }) => span))
    await this.progress.wait(settledAt - performance.now(), 'earlier traffic to leave the window')
  }

  /** Leaves the next run the room that it counts on, wherever a refusal might not tell it to wait. */
  async coolDown(): Promise<void> {
    const budgets = [...this.#budgets.values()].filter(({ limit }) => !limit.isQuota && mayRefuseQuietly(limit))
    await this.waitFor(
      budgets.map((budget) => [budget, headroomOf(budget.limit, budget.max)]),
      'the next run to have room in',
    )
  }

  #amountOf(limit: Limit, { key, messages, tools }: Demand): number {
    const amounts: Record<RateCounts, () => number> = {
      requests: () => 1,
      messages: () => messages,
      calls: () => tools.filter((name) => selects(limit, { name, kind: this.kinds.get(name) ?? 'acting' })).length,
      'key-exchanges': () => this.#exchangesOf(limit, key),
    }
    return amounts[limit.counts]()
  }

  #exchangesOf(limit: Limit, key: Key | undefined): number {
    if (!key?.token) return 0
    const acceptedAt = this.#acceptedAt.get(key.token) ?? Number.NEGATIVE_INFINITY
    const memory = limit.remember ? millisecondsOf(limit.remember) * 0.9 : Number.MAX_VALUE
    return key.account && performance.now() - acceptedAt < memory ? 0 : 1
  }
}

function lacksAccess(limit: Limit): Skip {
  if (!dependsOnPlan(limit)) return new Skip(`${limit.name} is 0, so no key has access.`, 'contract')
  return new Skip(`Needs keys on a plan for which ${limit.name} is not 0.`, 'key')
}

function mayRefuseQuietly(limit: Limit): boolean {
  return !countsNewKeys(limit) && limit.refusal !== 'http'
}

function headroomOf(limit: Limit, max: number): number {
  return mayRefuseQuietly(limit) && Number.isFinite(max) ? Math.floor(max / 5) : 0
}
