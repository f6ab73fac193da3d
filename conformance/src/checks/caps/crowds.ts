import { maxFor, selects } from '../../config/limit.js'
import type { Key } from '../../config/target.js'
import { refusesWith } from '../../limits/cap-refusals.js'
import { soundsThrottled } from '../../limits/throttling.js'
import type { Run } from '../../run/run.js'
import type { Tool } from '../../tools/tool.js'
import { Failure, orSkip, Skip } from '../../verdict.js'
import type { Reply } from '../../wire/http.js'
import { callProbe, type Probe, repeatableTools } from '../limits/probes.js'
import { liveKeys, sharersOf } from '../limits/subjects.js'
import { assertMayBeFrom } from './refusal.js'
import { quotasAllow, waitForRoom } from './room.js'
import { type CapSubject, lacking } from './subjects.js'

const LARGEST_MAX = 64
/** A server may free a place just after its answer, so a refusal counts only if it comes after these pauses too. */
const PAUSES = [0, 250, 1000]
/** Below this, the noise of a busy machine may be all that a call's time shows. */
const SHORTEST_WORK = 50

/** Calls that were sent at the same moment. */
export interface Crowd {
  served: Reply[]
  refusal?: Reply
}

/** Sends crowds at one limit on running calls, and learns from them how long a call runs. */
export class Crowds {
  /** The calls that fill the limit: of one key, or of several where a narrower limit on running calls hinders one. */
  readonly fillers: Probe[] = []
  #quickestCall = Infinity
  readonly #idleTimes: number[] = []

  private constructor(
    readonly run: Run,
    readonly subject: CapSubject,
    readonly key: Key,
    readonly tool: Tool,
  ) {}

  static async open(run: Run, subject: CapSubject): Promise<Crowds> {
    const { cap, plan, max } = subject
    if (max > LARGEST_MAX) throw new Skip(`The kit keeps at most ${LARGEST_MAX} calls running.`, 'contract')
    const key = liveKeys(run).find((one) => plan === undefined || one.plan === plan)
    if (!key) throw lacking(run, subject, 'a primary or other key')
    let obstacle: Skip | undefined
    for (const tool of repeatableTools(run, (one) => selects(cap, one))) {
      const crowds = new Crowds(run, subject, key, tool)
      const outcome = await orSkip(() => crowds.#prepare())
      if (!(outcome instanceof Skip)) return crowds
      obstacle ??= outcome
    }
    throw obstacle ?? new Skip(`${cap.name} selects no tool that can be called repeatedly.`, 'contract')
  }

  /** So many calls, made by the probes in turn. */
  of(size: number, probes = this.fillers): Probe[] {
    return Array.from({ length: size }, (_, index) => probes[index % probes.length] as Probe)
  }

  async send(probes: Probe[]): Promise<Crowd> {
    const { run, subject } = this
    const idle = await run.send({ key: this.key })
    this.#idleTimes.push(idle.receivedAt - idle.sentAt)
    run.permissions.assertMaySpend(probes.reduce((sum, { tool }) => sum + (tool?.cost ?? 0), 0))
    await waitForRoom(
      run,
      probes.map(({ demand }) => demand),
    )
    const replies = await Promise.all(probes.map((probe) => probe.send({ aimsAt: subject.cap })))
    const refusals = replies.filter((reply, index) => !probes[index]?.admitted(reply))
    for (const refusal of refusals) this.#assertMayBeFromLimit(refusal)
    const isCounted = (index: number): boolean => selects(subject.cap, probes[index]?.tool as Tool)
    const served = replies.filter((reply, index) => isCounted(index) && !refusals.includes(reply))
    this.#quickestCall = Math.min(this.#quickestCall, ...served.map(({ sentAt, receivedAt }) => receivedAt - sentAt))
    return { served, refusal: refusals[0] }
  }

  /** For calls that the limit has room for. No timing can excuse their refusal. */
  async demandServed(probes: Probe[], expected: string): Promise<Crowd> {
    const { client, contract, progress } = this.run
    let refusal: Reply | undefined
    for (const pause of PAUSES) {
      await progress.wait(pause, `a place in ${this.subject.cap.name}`)
      const crowd = await this.send(probes)
      if (!crowd.refusal) return crowd
      refusal = crowd.refusal
    }
    const reply = refusal as Reply
    if (probes.some(({ key }) => client.seats.hasStraggler(this.subject.cap, key))) {
      throw new Skip('An earlier call got no answer, and may be running still.', 'circumstance', reply)
    }
    const isPlainlyLimit = refusesWith(contract, reply, 'too_many_running') ?? soundsThrottled(reply, contract)
    if (isPlainlyLimit || this.tool.kind === 'reading') throw new Failure(expected, reply)
    throw new Skip('The tool refuses, perhaps by some rule of its own.', 'circumstance', reply)
  }

  /**
   * The least time for which a call runs: the quickest of all that were served, less twice the usual time of a request
   * that does nothing. Undefined where that is too short to go by.
   */
  get workTime(): number | undefined {
    const idleTimes = this.#idleTimes.toSorted((a, b) => a - b)
    const time = this.#quickestCall - 2 * (idleTimes[idleTimes.length >> 1] ?? Infinity)
    return time >= SHORTEST_WORK && Number.isFinite(time) ? time : undefined
  }

  /** Whether more than `max` ran at once: each further turn would have added its work time, and not half of that shows. */
  isOverfull({ served }: Crowd): boolean {
    const turns = Math.ceil(served.length / this.subject.max)
    const { workTime } = this
    return turns > 1 && workTime !== undefined && lengthOf(served) < this.#quickestCall + ((turns - 1) * workTime) / 2
  }

  async #prepare(): Promise<void> {
    const { run, subject, key, tool } = this
    const demand = { key, messages: 1, tools: [tool.name] }
    if (!quotasAllow(run, demand, 2 * subject.max + 2)) {
      throw new Skip(`Another limit leaves no room to try ${tool.name}.`, 'circumstance')
    }
    const isHindered = run.client.seats
      .limitsOn(demand)
      .some((other) => other !== subject.cap && maxFor(other, key.plan) <= subject.max)
    for (const one of [key, ...(isHindered ? sharersOf(run, subject.cap, key) : [])]) {
      this.fillers.push(await callProbe(run, one, tool, 0))
    }
    if (subject.max > 0) await this.demandServed(this.of(1), 'a result while nothing else is running')
  }

  #assertMayBeFromLimit(refusal: Reply): void {
    assertMayBeFrom(this.run, this.subject, refusal)
    const isForMoney = (code: string): unknown => refusesWith(this.run.contract, refusal, code)
    if (['spending_limit', 'daily_limit', 'low_balance'].some(isForMoney)) {
      throw new Skip(`Needs keys that can pay for more calls of ${this.tool.name}.`, 'key', refusal)
    }
  }
}

/** From the first call's sending to the last one's answer. */
export function lengthOf(replies: Reply[]): number {
  return Math.max(...replies.map(({ receivedAt }) => receivedAt)) - Math.min(...replies.map(({ sentAt }) => sentAt))
}
