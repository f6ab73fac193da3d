import type { EventLoopUtilization } from 'node:perf_hooks'
import { Delays } from './delays.js'
import { callsIn, type KitFigures, type LoadFigures, rounded } from './figures.js'

const BEAT = 10
const SATURATED = 0.9
/** Below this, the kit's pauses are part of any measurement. */
const NOTICEABLE_LAG = 25

export const isSaturated = ({ busy }: KitFigures): boolean => busy >= SATURATED

/** How much of a latency may be the kit's own doing. */
export const excusableMs = ({ lagMs }: KitFigures): number => (lagMs >= NOTICEABLE_LAG ? lagMs : 0)

/** The kit held the served rate down if it had no time to spare, and the server turned next to nothing away. */
export function isBoundByKit({ kit, total }: LoadFigures): boolean {
  return isSaturated(kit) && total.served >= callsIn(total) * 0.99
}

export function describeStrain({ busy, lagMs }: KitFigures): string {
  return `it was busy for ${Math.round(busy * 100)}% of the time, and its p99 lag was ${lagMs} ms`
}

/** Watches the kit's own event loop, so that a slow kit is not taken for a slow server. */
export class Strain {
  /** From when each call was due until it was sent. */
  readonly waits = new Delays()
  readonly #pauses = new Delays()
  readonly #timer = setInterval(() => this.#beat(), BEAT)
  #lastBeat = performance.now()
  #atStart = performance.eventLoopUtilization()
  #atEnd?: EventLoopUtilization

  /** Only the steady part says how busy the kit was. */
  constructor(
    private readonly steadyFrom: number,
    private readonly steadyUntil: number,
  ) {}

  finish(): KitFigures {
    clearInterval(this.#timer)
    this.#beat()
    const { utilization } = performance.eventLoopUtilization(this.#atEnd ?? this.#atStart, this.#atStart)
    const kit = { busy: rounded(utilization || 0, 2), lagMs: this.#pauses.latency?.p99 ?? 0 }
    // A kit with time to spare waits only for connections that the server holds.
    return isSaturated(kit) ? { ...kit, lagMs: rounded(kit.lagMs + (this.waits.latency?.p99 ?? 0)) } : kit
  }

  #beat(): void {
    const now = performance.now()
    // Each beat that a pause left out counts too, as the calls that were due in it do.
    for (let late = Math.max(0, now - this.#lastBeat - BEAT); late >= 0; late -= BEAT) this.#pauses.add(late)
    if (now < this.steadyFrom) this.#atStart = performance.eventLoopUtilization()
    else if (this.#lastBeat < this.steadyUntil) this.#atEnd = performance.eventLoopUtilization()
    this.#lastBeat = now
  }
}
