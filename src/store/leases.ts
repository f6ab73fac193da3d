import { SharedTrip } from './shared-trip.js'

const RENEWALS_PER_LEASE = 4

export interface LeaseChange<Item> {
  item: Item
  /** Renewed, or else given up. */
  isKept: boolean
}

/** What an instance holds for a short while and renews, so that it soon ends if the instance dies. */
export class Leases<Item extends { accountId: string }> {
  private readonly trip: SharedTrip<LeaseChange<Item>, undefined>

  constructor(
    readonly leaseMs: number,
    write: (changes: LeaseChange<Item>[]) => Promise<unknown>,
    timeoutMs: number | null,
  ) {
    this.trip = new SharedTrip((changes) => write(changes).then(() => []), timeoutMs)
  }

  /** Renews it until the function that it returns is called. */
  keep(item: Item): () => void {
    const timer = setInterval(() => this.send(item, true), this.leaseMs / RENEWALS_PER_LEASE)
    return () => clearInterval(timer)
  }

  async during<Result>(item: Item, work: () => Promise<Result>): Promise<Result> {
    const stop = this.keep(item)
    try {
      return await work()
    } finally {
      stop()
    }
  }

  release(item: Item): Promise<void> {
    return this.send(item, false)
  }

  /** Never rejects: a renewal is tried again, and a lease that cannot be released expires. */
  private send(item: Item, isKept: boolean): Promise<void> {
    return this.trip.submit(item.accountId, { item, isKept }).catch(() => {})
  }
}
