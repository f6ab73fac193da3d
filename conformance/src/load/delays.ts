import { createHistogram, type RecordableHistogram } from 'node:perf_hooks'
import { type Latency, rounded } from './figures.js'

const LONGEST_MICROSECONDS = 2 ** 36

/** Any number of durations in milliseconds, in a fixed amount of memory. */
export class Delays {
  readonly #histogram: RecordableHistogram

  constructor(significantFigures = 3) {
    this.#histogram = createHistogram({ highest: LONGEST_MICROSECONDS, figures: significantFigures })
  }

  add(milliseconds: number): void {
    this.#histogram.record(Math.min(LONGEST_MICROSECONDS, Math.max(1, Math.round(milliseconds * 1000))))
  }

  get latency(): Latency | null {
    if (this.#histogram.count === 0) return null
    const at = (percentile: number): number => rounded(this.#histogram.percentile(percentile) / 1000)
    return { p50: at(50), p90: at(90), p99: at(99), max: at(100) }
  }
}
