import { isFixed } from '../../config/limit.js'
import { mostAdmitted, refillWithin } from '../../limits/bounds.js'
import type { Budget } from '../../limits/budget.js'
import type { Run } from '../../run/run.js'
import { demand, Skip } from '../../verdict.js'
import type { Reply } from '../../wire/http.js'
import { answerIn, isRefusal } from '../../wire/messages.js'
import { waitToldBy } from '../../wire/sentences.js'
import { windowsOf } from './pace.js'
import type { Probe } from './probes.js'

const WAVE = 24
export const LARGEST_BURST = 20_000
/** What is left of other budgets for the requests that follow a burst. */
const RESERVE = 6
/** A refusal's wait is in whole seconds, which a server may round either way. */
const ROUNDING = 2000

/** Requests that were sent together, and how many of the burst had passed before and after them. */
export interface Wave {
  passed: Reply[]
  before: number
  after: number
  hasRefusal: boolean
}

/** Drains one budget, and counts what was admitted. */
export class Burst {
  admitted = 0
  /** What passed after the drain, and should have drawn on this budget. */
  admittedLater = 0
  /** The latest refusal of the first probe at the first URL. */
  refusal?: Reply
  /** The refusal that came first, of any probe. */
  firstRefusal?: Reply
  readonly waves: Wave[] = []
  readonly startedAt = performance.now()
  /** Of a quota, what this run used before: for certain, and at most. */
  readonly before: { surely: number; possibly: number }
  #endedAt = this.startedAt

  constructor(
    private readonly run: Run,
    readonly budget: Budget,
    readonly probes: [Probe, ...Probe[]],
  ) {
    this.before = budget.limit.isQuota
      ? { surely: this.#surelyUsedBefore(), possibly: budget.used }
      : { surely: 0, possibly: 0 }
  }

  get elapsed(): number {
    return this.#endedAt - this.startedAt
  }

  get passed(): Reply[] {
    return this.waves.flatMap(({ passed }) => passed)
  }

  get lastAdmitted(): Reply | undefined {
    return this.passed.at(-1)
  }

  /** How long it may take, and still show a limit. */
  get longest(): number {
    return Math.max(this.budget.windowMs, this.budget.limit.windowMs)
  }

  get inOneWindow(): boolean {
    return this.elapsed < this.longest
  }

  get ceiling(): number {
    const { budget, startedAt } = this
    const reset = this.run.client.clock.resetBetween(budget.limit.period, startedAt, this.#endedAt)
    const bound = mostAdmitted(budget, this.elapsed, reset !== undefined) - this.before.surely
    const begun = this.#windowBegunBy()
    return begun <= startedAt ? Math.min(bound, budget.max - budget.surelyUsed(begun, startedAt)) : bound
  }

  /** Within the ceiling, but only if a fixed window turned during the burst. */
  get overshot(): boolean {
    const { limit, max } = this.budget
    const steady = max + refillWithin(this.budget, this.elapsed)
    return (
      this.admitted > steady &&
      this.admitted <= this.ceiling &&
      this.elapsed < limit.windowMs / 3 &&
      !limit.isQuota &&
      limit.algorithm !== 'bucket'
    )
  }

  /** One past a stated burst, as when a bucket that gains whole calls by a timer got one meanwhile. */
  get mayHaveMetTick(): boolean {
    return this.budget.limit.burst !== undefined && this.admitted === this.ceiling + 1
  }

  /** Whether no moment of the window fell within both bursts. */
  isOutOfStepWith(earlier: Burst): boolean {
    const { windowMs } = this.budget.limit
    const phase = (this.startedAt - earlier.startedAt) % windowMs
    return phase > earlier.elapsed && phase + this.elapsed < windowMs
  }

  async drain(): Promise<void> {
    const { max } = this.budget
    if (max > LARGEST_BURST) throw new Skip(`The kit sends at most ${LARGEST_BURST} requests at a limit.`, 'contract')
    // One by one at first, as a key that the address has forgotten must not arrive many times at once.
    for (const probe of this.probes.slice(0, max - this.before.possibly)) await this.#wave([probe], [undefined])
    const approach = max - this.before.possibly - Math.min(WAVE / 3, Math.ceil(max / 2))
    while (!this.firstRefusal && this.admitted < approach) {
      if (!(await this.#send(Math.min(WAVE, approach - this.admitted), [undefined]))) return
    }
    // Across the boundary all at once, and over every instance, where a count that is not atomic lets too many in.
    const across = Math.min(WAVE, this.ceiling - this.admitted + Math.min(max, 8))
    // A small budget stays on one instance: were it not shared, the wave would empty the others too, and hide that.
    if (!this.firstRefusal) {
      await this.waitForRoom(this.probes, across + RESERVE)
      await this.#send(across, max >= WAVE ? this.run.target.urls : [undefined])
    }
    // A little past the ceiling too, as the other checks need a refusal to look at.
    while (!this.refusal && this.admitted <= this.ceiling + Math.min(max, WAVE) && this.inOneWindow) {
      const count = this.firstRefusal ? 1 : Math.min(WAVE, Math.max(1, this.ceiling - this.admitted + 1))
      if (!(await this.#send(count, [undefined], this.firstRefusal && [this.probes[0]]))) return
    }
  }

  /** Sends the first probe until it is refused, which shows that the budget is still empty. */
  async confirm(tries: number): Promise<boolean> {
    for (let count = 0; count < tries; count++) {
      await this.waitForRoom([this.probes[0]])
      if (this.roomFor(this.probes[0]) < 1) break
      const reply = await this.probes[0].send()
      if (!this.probes[0].admitted(reply)) {
        this.refusal = reply
        return true
      }
      this.admittedLater++
    }
    return false
  }

  /** How often a probe can be sent before some other limit could refuse it. */
  roomFor(probe: Probe): number {
    const room = this.run.client.pacer.room(probe.demand, 'burst', this.budget.limit)
    const cost = probe.tool?.cost
    return cost ? Math.min(room, Math.floor(this.run.permissions.creditsLeft / cost)) : room
  }

  /** A quota outlasts the other limits' windows, so its burst can wait until one of the probes has room in them. */
  async waitForRoom(probes: Probe[], count = 1): Promise<void> {
    if (!this.budget.limit.isQuota) return
    const choices = probes.map(({ demand }) =>
      windowsOf(this.run, demand).map(([budget, amount]): [Budget, number] => [
        budget,
        Math.max(0, budget.max - count * amount),
      ]),
    )
    const delayOf = (levels: [Budget, number][]): number =>
      Math.max(0, ...levels.map(([budget, level]) => budget.timeUntil(level)))
    const [soonest = []] = choices.sort((a, b) => delayOf(a) - delayOf(b))
    await this.run.client.pacer.waitFor(soonest, `${this.budget.limit.name}, at ${this.admitted}, to have room in`)
  }

  #surelyUsedBefore(): number {
    const { budget, startedAt } = this
    const { period, algorithm } = budget.limit
    if (period) return budget.surelyUsed(this.run.client.clock.periodStart(period, startedAt), startedAt)
    // A bucket has been refilling since each use, so nothing of them is sure to be missing.
    return algorithm === 'bucket' ? 0 : budget.surelyUsed(startedAt - budget.windowMs, startedAt)
  }

  /** A refusal says when a fixed window ends, and so by when it began, whatever the clocks say. */
  #windowBegunBy(): number {
    const { limit, windowMs } = this.budget
    const told = this.refusal && waitToldBy(this.refusal)
    const isTelling = isFixed(limit) && limit.period !== 'month' && windowMs > 5 * ROUNDING
    return this.refusal && told && isTelling ? this.refusal.receivedAt + told * 1000 + ROUNDING - windowMs : Infinity
  }

  /** False when other limits leave no room for even one. */
  async #send(count: number, urls: (string | undefined)[], probes: Probe[] = this.probes): Promise<boolean> {
    await this.waitForRoom(probes)
    const rooms = new Map(probes.map((probe) => [probe, this.roomFor(probe)]))
    const roomOf = (probe: Probe): number => rooms.get(probe) ?? 0
    const { pacer } = this.run.client
    const budgetsOf = (probe: Probe): Budget[] =>
      pacer.chargesOf(probe.demand).flatMap(([budget]) => (budget === this.budget ? [] : [budget]))
    const wave: Probe[] = []
    while (wave.length < count) {
      const next = probes.reduce((best, probe) => (roomOf(probe) > roomOf(best) ? probe : best))
      if (roomOf(next) <= (wave.length > 0 ? RESERVE : 0)) break
      wave.push(next)
      rooms.set(next, roomOf(next) - 1)
      for (const probe of probes.filter((probe) => probe !== next)) {
        const shared = budgetsOf(probe).filter((budget) => budgetsOf(next).includes(budget))
        const left = shared.map((budget) => pacer.allowanceOf(budget, 'burst') - budget.used - wave.length)
        rooms.set(probe, Math.min(roomOf(probe), ...left))
      }
    }
    await this.#wave(wave, urls)
    return wave.length > 0
  }

  async #wave(probes: Probe[], urls: (string | undefined)[]): Promise<void> {
    const replies = await Promise.all(probes.map((probe, index) => probe.send({ url: urls[index % urls.length] })))
    const passed = replies.filter((reply, index) => probes[index]?.admitted(reply))
    const before = this.admitted
    this.admitted += passed.length
    this.waves.push({ passed, before, after: this.admitted, hasRefusal: passed.length < replies.length })
    for (const [index, reply] of replies.entries()) {
      this.#endedAt = Math.max(this.#endedAt, reply.receivedAt)
      if (passed.includes(reply)) continue
      // Some servers report a limit as an internal JSON-RPC error. Whether they may is a matter of style.
      const refused = isRefusal(reply) || (reply.status === 200 && answerIn(reply)?.error)
      demand(refused, 'a result or a refusal during a burst', reply)
      this.firstRefusal ??= reply
      if (probes[index] === this.probes[0] && reply.request.url === this.run.target.url) this.refusal = reply
    }
  }
}
