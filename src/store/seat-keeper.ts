import type { Database } from './database.js'
import { release } from './functions.js'
import { toMicroseconds } from './identify.js'
import { type LeaseChange, Leases } from './leases.js'

/** How long a seat outlasts its instance, at the most. */
export const SEAT_LEASE_MS = 10_000

/** One request's place under a limit on running calls. Admission takes it. */
export interface Seat {
  accountId: string
  bucketId: string
  holder: string
}

export class SeatKeeper extends Leases<Seat> {
  constructor({ gate, guard, timeoutMs }: Database) {
    const write = (seats: LeaseChange<Seat>[]): Promise<unknown> =>
      guard(gate`
        select ${release(gate)}.keep_seats(
          ${seats.map(({ item }) => item.bucketId)}::text[], ${seats.map(({ item }) => item.holder)}::uuid[],
          ${seats.map(({ isKept }) => isKept)}::boolean[], ${toMicroseconds(SEAT_LEASE_MS)}
        )`)
    super(SEAT_LEASE_MS, write, timeoutMs)
  }
}
