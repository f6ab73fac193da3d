import { type Period, sinceReset, untilReset } from '../config/limit.js'
import type { Reply } from '../wire/http.js'

/** How far the kit's clock may be from a server's. */
export const CLOCK_SKEW = 120_000
/** How far the clock that counts may be from the one that writes a server's Date header. */
const SKEW_WITHIN_A_SERVER = 10_000

/** The server's time, by which its periods turn. A moment is on the scale of `performance.now()`. */
export class ServerClock {
  #offset?: number

  observe({ headers, receivedAt }: Reply): void {
    // A Date is rounded down and takes time to arrive, so the one that is furthest ahead is the best.
    const offset = Date.parse(headers.date ?? '') - receivedAt
    if (offset > (this.#offset ?? Number.NEGATIVE_INFINITY)) this.#offset = offset
  }

  /** How wrong it may be, either way. */
  get doubt(): number {
    return this.#offset === undefined ? CLOCK_SKEW : SKEW_WITHIN_A_SERVER
  }

  dateAt(moment: number): Date {
    return new Date(moment + (this.#offset ?? Date.now() - performance.now()))
  }

  /** In Unix milliseconds. */
  now(): number {
    return this.dateAt(performance.now()).getTime()
  }

  /** The first moment that surely lies in the period of this one. */
  periodStart(period: Period, moment: number): number {
    return moment - sinceReset(period, this.dateAt(moment)) + this.doubt
  }

  /** If the period may turn between these moments, the moment by which it surely has. */
  resetBetween(period: Period | undefined, from: number, to: number): number | undefined {
    if (!period) return undefined
    const earliest = from - this.doubt
    const reset = earliest + untilReset(period, this.dateAt(earliest))
    return reset - this.doubt <= to ? reset + this.doubt : undefined
  }
}
