import { capacityFor, fillTimeFor, type Limit, maxFor } from '../config/limit.js'

export interface Use {
  amount: number
  /** When the answer came, which is the latest that the server can have counted it. */
  at: number
  /** Servers differ on whether they count what they refuse. */
  surelyCounted: boolean
}

/** The kit's own record of what one key, user, account or address has used of one limit. */
export class Budget {
  /** A quota that was found empty, whoever used it. */
  usedUp = false
  /** The tools that have been served under it. */
  readonly served = new Set<string>()
  /** The most that passes at once. */
  readonly max: number
  /** The time in which that much comes back. A bucket with a burst is thus like any other, with another window. */
  readonly windowMs: number
  /** What comes back in one of the limit's own windows. */
  readonly rate: number
  #uses: Use[] = []

  constructor(
    readonly limit: Limit,
    plan: string | undefined,
  ) {
    this.max = capacityFor(limit, plan)
    this.windowMs = fillTimeFor(limit, plan)
    this.rate = maxFor(limit, plan)
  }

  /** A window, and a margin for servers that keep time in whole seconds. */
  get span(): number {
    return this.windowMs + Math.min(1000, this.windowMs / 4) + 50
  }

  add(amount: number): Use {
    const use = { amount, at: Number.POSITIVE_INFINITY, surelyCounted: false }
    this.#uses.push(use)
    return use
  }

  get used(): number {
    const since = performance.now() - this.span
    this.#uses = this.#uses.filter(({ at }) => at > since)
    return total(this.#uses)
  }

  /** What the server has surely counted between these moments. */
  surelyUsed(from: number, to: number): number {
    return total(this.#uses.filter(({ surelyCounted, at }) => surelyCounted && at > from && at <= to))
  }

  /** How long until no more than `level` is in use. */
  timeUntil(level: number): number {
    let excess = this.used - level
    if (excess <= 0) return 0
    for (const { amount, at } of this.#uses.toSorted((a, b) => a.at - b.at || 0)) {
      excess -= amount
      if (excess <= 0 && Number.isFinite(at)) return at + this.span - performance.now() + 1
    }
    // What stands in the way is still in flight.
    return 20
  }
}

function total(uses: Use[]): number {
  return uses.reduce((sum, { amount }) => sum + amount, 0)
}
