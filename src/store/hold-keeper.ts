import type { Database } from './database.js'
import { release } from './functions.js'
import type { CallRecord } from './holds.js'
import { type LeaseChange, Leases } from './leases.js'

const SHORTEST_LEASE_MS = 1000

export class HoldKeeper extends Leases<CallRecord> {
  constructor({ gate, guard, timeoutMs }: Database, graceMs: number) {
    const leaseMs = Math.max(graceMs, SHORTEST_LEASE_MS)
    // Not on the handlers' connections, which may all be busy for longer than a lease.
    const write = (holds: LeaseChange<CallRecord>[]): Promise<unknown> =>
      guard(gate`
        select ${release(gate)}.keep_holds(
          ${holds.map(({ item }) => item.accountId)}::uuid[], ${holds.map(({ item }) => item.requestId)}::text[],
          ${holds.map(({ isKept }) => isKept)}::boolean[], ${leaseMs}
        )`)
    super(leaseMs, write, timeoutMs)
  }
}
