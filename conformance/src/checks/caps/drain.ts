import { type Limit, limitOf, selects, untilReset } from '../../config/limit.js'
import { hasFreshKeys, type Key } from '../../config/target.js'
import { counted } from '../../config/units.js'
import { CLOCK_SKEW } from '../../limits/clock.js'
import { requiredIds } from '../../run/example.js'
import type { Run } from '../../run/run.js'
import type { Tool } from '../../tools/tool.js'
import { demand, Skip, undeclared } from '../../verdict.js'
import type { Reply } from '../../wire/http.js'
import { timeToDrain } from '../limits/pace.js'
import { callProbe, type Probe, repeatableTools } from '../limits/probes.js'
import { assertHasTimeFor } from '../limits/subjects.js'
import type { PaidTool } from '../paid-tools.js'
import { assertMayBeFrom } from './refusal.js'
import { largestWave, quotasAllow, waitForRoom } from './room.js'
import type { CapSubject } from './subjects.js'

const MOST_CALLS = 500
const WAVE = 16
/** The last wave has so many calls that still fit, and so many that do not. */
const [LAST_TO_FIT, SURPLUS] = [2, 3]

const callsToPass = (max: number, { cost }: PaidTool): number => Math.floor(max / cost) + SURPLUS

/** How far the server's clock may be from the kit's. */
export const skewFor = ({ windowMs }: Limit): number => Math.min(CLOCK_SKEW, windowMs / 12)

/** Whether the kit can tell what a call was charged. */
export const isMeasurable = ({ contract }: Run, { declared }: Tool): boolean =>
  Boolean(contract.credits?.balance ?? declared?.paid?.price)

/** The paid tools with which a run can reach the limit, those that need no ids and the fewest calls first. */
export function toolsToDrain(run: Run, { cap, max }: CapSubject): PaidTool[] {
  const paid = repeatableTools(run, (tool) => Boolean(tool.cost) && selects(cap, tool)) as PaidTool[]
  if (paid.length === 0) throw new Skip(`${cap.name} selects no paid tool that can be called repeatedly.`, 'contract')
  if (!paid.some((tool) => isMeasurable(run, tool))) throw undeclared('credits.balance')
  const tools = paid.filter((tool) => isMeasurable(run, tool) && callsToPass(max, tool) <= MOST_CALLS)
  if (tools.length === 0) throw new Skip(`The kit sends at most ${MOST_CALLS} paid calls at a limit.`, 'contract')
  const isTooDear = ({ cost }: PaidTool): number => Number(cost > max)
  return tools.sort((a, b) => isTooDear(a) - isTooDear(b) || requiredIds(a) - requiredIds(b) || b.cost - a.cost)
}

/** Spends a key's credits until a limit on them refuses, or has been passed. */
export class Drain {
  /** The limit's span, in the terms that the kit has for other limits. */
  readonly span: Limit
  spent = 0
  /** What making the calls' inputs cost, which the limit may have counted too. */
  spentBefore = 0
  lastServed?: Reply
  /** Of a call that was sent alone, so that no other call's hold explains it. */
  refusal?: Reply
  startedAt = 0
  /** When the first of what it spends may be free again. */
  endsAt = 0
  #served = 0
  #opening = 0
  #wasRefused = false

  private constructor(
    private readonly run: Run,
    readonly subject: CapSubject,
    readonly tool: PaidTool,
    readonly probe: Probe,
  ) {
    this.span = limitOf(subject.cap.name, { ...subject.cap, counts: 'calls' })
  }

  /** `beside` are the keys that are to be tried once the limit is reached. */
  static async open(run: Run, subject: CapSubject, key: Key, beside: Key[] = []): Promise<[Drain, ...Probe[]]> {
    const { max } = subject
    const tool = toolsToDrain(run, subject).find((one) =>
      quotasAllow(run, { key, messages: 1, tools: [one.name] }, callsToPass(max, one) + SURPLUS),
    )
    if (!tool) throw new Skip('Another limit is reached first.', 'circumstance')
    run.permissions.assertMayCall(tool)
    run.permissions.assertMaySpend(callsToPass(max, tool) * tool.cost)
    const caller = run.callerFor(key)
    await caller.assertCanPay(callsToPass(max, tool) * tool.cost)
    const prepare = async (): Promise<Probe[]> => {
      const probes: Probe[] = []
      for (const one of [key, ...beside]) {
        const probe = await callProbe(run, one, tool, 0)
        probes.push({ ...probe, send: (extra) => probe.send({ ...extra, aimsAt: subject.cap }) })
      }
      return probes
    }
    const { value, charged } = run.contract.credits?.balance
      ? await caller.metered(prepare)
      : { value: await prepare(), charged: 0 }
    const drain = new Drain(run, subject, tool, value[0] as Probe)
    assertHasTimeFor(run, drain.span)
    drain.spentBefore = charged
    return [drain, ...value.slice(1)]
  }

  /** Whether all that has been spent must still count. */
  get isInOneWindow(): boolean {
    return performance.now() < this.endsAt
  }

  get elapsed(): number {
    return performance.now() - this.startedAt
  }

  /** What one window allows. Without an algorithm it may be a bucket, which refills meanwhile. */
  get most(): number {
    const { period, algorithm, windowMs } = this.span
    const refillTime = period || algorithm ? 0 : Math.max(0, (this.lastServed?.receivedAt ?? 0) - this.startedAt)
    return this.subject.max * (1 + refillTime / windowMs)
  }

  get isOverrun(): boolean {
    return this.spent > this.most
  }

  /** Counts what calls beside the drain's own were charged. */
  add(credits: number, lastServed: Reply): void {
    this.spent = Number((this.spent + credits).toFixed(6))
    this.lastServed = lastServed
  }

  /** Spends up to `ceiling` and a little more. A short window is drained afresh each time. */
  async spendPast(ceiling: number): Promise<void> {
    const { max } = this.subject
    await this.#begin()
    while (!this.refusal && this.spent <= ceiling && this.isInOneWindow) {
      const [before, isAlone] = [this.spent, this.#wasRefused]
      const fitting = Math.floor(((before < max ? max : ceiling) - before) / this.tool.cost)
      const waves = isAlone ? [1] : this.#wavesFor(fitting)
      const { served, refusal } = await this.#send(waves)
      this.spent = await this.#measure()
      const [charged, most] = [this.spent - before, served * this.tool.cost]
      const outcome = `${counted(charged, 'credit')} for ${counted(served, 'call')} served`
      demand(!refusal || charged <= most + 1e-6, 'no charge for a call that is refused', refusal, outcome)
      if (served > 0 && charged <= 0) throw new Skip('The example was not charged.', 'circumstance', this.lastServed)
      if (this.#served > 2 * MOST_CALLS) throw new Skip('The calls cost far less than their quote.', 'circumstance')
      if (isAlone) this.refusal = refusal
    }
  }

  async #begin(): Promise<void> {
    const { run, span, probe, subject, tool } = this
    const { windowMs, isQuota, name } = span
    const isUsed = this.startedAt > 0 || this.spentBefore > 0 || !hasFreshKeys(run.target)
    if (isUsed && !isQuota) await run.progress.wait(1.05 * windowMs + 1000, `an idle window of ${name}`)
    const time = timeToDrain(run, span, [probe.demand], callsToPass(subject.max, tool))
    const skew = skewFor(span)
    // The server's clock may be behind, and have yet to turn.
    const turnsIn = this.#untilTurn(this.run.client.clock.now() - skew) - skew
    const isTooNear = turnsIn < Math.min(windowMs / 2, 1.5 * time + 2 * skew)
    if (isTooNear) await run.progress.wait(turnsIn + skew, `${name} to begin anew`)
    if (run.contract.credits?.balance) this.#opening = await run.callerFor(probe.key).balance()
    if (!isQuota) this.spentBefore = 0
    this.startedAt = performance.now()
    this.endsAt = this.startedAt + Math.min(windowMs, this.#untilTurn(this.run.client.clock.now()) - skew)
    this.spent = this.#served = 0
    this.refusal = undefined
    this.#wasRefused = false
  }

  /** Until the calendar, or a fixed window that goes by it, gives everything back. */
  #untilTurn(now: number): number {
    const { period, algorithm, windowMs } = this.span
    if (period) return untilReset(period, new Date(now))
    return algorithm === 'fixed' ? windowMs - (now % windowMs) : Infinity
  }

  /** The last lies across the limit, where a count that is not atomic lets too much through. */
  #wavesFor(fitting: number): number[] {
    const largest = Math.max(1, Math.min(WAVE, Math.floor(largestWave(this.run, this.probe.demand) / 2)))
    const waves: number[] = []
    for (let left = fitting - LAST_TO_FIT; left > 0; left -= largest) waves.push(Math.min(left, largest))
    return [...waves, Math.min(largest, Math.min(fitting, LAST_TO_FIT) + SURPLUS)]
  }

  async #send(waves: number[]): Promise<{ served: number; refusal?: Reply }> {
    const { run, probe, subject } = this
    const { urls } = run.target
    const before = this.#served
    let refusal: Reply | undefined
    for (const size of waves) {
      if (refusal || !this.isInOneWindow) break
      await waitForRoom(run, Array(size).fill(probe.demand))
      const sending = Array.from({ length: size }, (_, index) => probe.send({ url: urls[index % urls.length] }))
      for (const reply of await Promise.all(sending)) {
        if (probe.admitted(reply)) {
          this.#served++
          if (reply.receivedAt > (this.lastServed?.receivedAt ?? 0)) this.lastServed = reply
        } else {
          assertMayBeFrom(run, subject, reply)
          refusal = reply
          this.#wasRefused = true
        }
      }
    }
    return { served: this.#served - before, refusal }
  }

  async #measure(): Promise<number> {
    if (!this.run.contract.credits?.balance) return this.#served * this.tool.cost
    return Number((this.#opening - (await this.run.callerFor(this.probe.key).balance())).toFixed(6))
  }
}
