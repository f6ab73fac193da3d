import { Delays } from './delays.js'
import { type CallFigures, type Counts, type Interval, rounded } from './figures.js'
import type { Pace } from './pace.js'

export type Fate = keyof Counts

/** Its times are milliseconds from the start of the load. */
export interface Call {
  fate: Fate
  due: number
  ended: number
}

const MOST_INTERVALS = 60
const INTERVAL_WIDTHS = [100, 250, 500, 1000, 2000, 5000, 10_000, 30_000, 60_000, 120_000]
/** With fewer, a line shows where the calls fell between intervals, and not their rate. */
const CALLS_PER_INTERVAL = 10
/** How much later than the fastest an answer to the last calls of a rate may be. */
const JITTER = 100

const noCalls = (): Counts => ({ served: 0, refused: 0, errors: 0, lost: 0 })

/** Adds up the calls of one tool, or of all. */
export class Tally {
  readonly counts = noCalls()
  /** Of the served. */
  fastestMs = Number.POSITIVE_INFINITY
  readonly #served = new Delays()
  readonly #refused = new Delays()
  #servedSteadily = 0

  constructor(private readonly pace: Pace) {}

  add(call: Call): void {
    const delay = call.ended - call.due
    this.counts[call.fate]++
    if (call.fate === 'refused') this.#refused.add(delay)
    if (call.fate !== 'served') return
    this.#served.add(delay)
    this.fastestMs = Math.min(this.fastestMs, delay)
    if (this.#isSteady(call)) this.#servedSteadily++
  }

  figures(steadyMs: number): CallFigures {
    return {
      ...this.counts,
      servedRate: steadyMs > 0 ? rounded((this.#servedSteadily * 1000) / steadyMs, 2) : 0,
      servedLatency: this.#served.latency,
      refusedLatency: this.#refused.latency,
    }
  }

  /** A server that keeps up with a rate answers its last calls just after the end. One that lags gains nothing so. */
  #isSteady({ due, ended }: Call): boolean {
    const { rampMs = 0, durationMs, rate } = this.pace
    const allowance = rate === undefined ? 0 : this.fastestMs + JITTER
    return (due >= rampMs || ended >= rampMs + allowance) && ended <= rampMs + durationMs + allowance
  }
}

interface Slot extends Counts {
  sent: number
  delays: Delays
}

/** The calls over time, in a number of intervals that does not grow with the duration. */
export class Timeline {
  readonly #width: number
  readonly #slots: Slot[]

  constructor({ rampMs = 0, durationMs, rate = Number.POSITIVE_INFINITY }: Pace) {
    const length = rampMs + durationMs
    const least = Math.max(length / MOST_INTERVALS, Math.min((CALLS_PER_INTERVAL * 1000) / rate, length / 10))
    this.#width = INTERVAL_WIDTHS.find((width) => width >= least) ?? least
    this.#slots = Array.from({ length: Math.ceil(length / this.#width) }, () => ({
      ...noCalls(),
      sent: 0,
      delays: new Delays(2),
    }))
  }

  noteSent(time: number): void {
    const slot = this.#slotAt(time)
    if (slot) slot.sent++
  }

  add({ fate, due, ended }: Call): void {
    const slot = this.#slotAt(ended)
    if (slot) slot[fate]++
    if (fate === 'served') this.#slotAt(due)?.delays.add(ended - due)
  }

  /** Those that were over by then. A part of one would show as a fall in the rate. */
  intervalsUntil(time: number): Interval[] {
    const whole = this.#slots.slice(0, Math.max(1, Math.floor(time / this.#width)))
    return whole.map(({ delays, ...counts }, index) => ({
      startMs: index * this.#width,
      endMs: (index + 1) * this.#width,
      ...counts,
      servedLatency: delays.latency,
    }))
  }

  #slotAt(time: number): Slot | undefined {
    return this.#slots[Math.floor(time / this.#width)]
  }
}
