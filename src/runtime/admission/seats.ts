import type { Seat, SeatKeeper } from '../../store/seat-keeper.js'
import type { Message } from '../protocol/messages.js'
import { Refusal } from '../refusal.js'

export interface TakenSeat {
  seat: Seat
  /** The last of the request's calls that needs it. */
  until: Message
}

/** A request's places under limits on running calls, renewed until each is given up. */
export class Seats {
  private kept: (TakenSeat & { stopRenewing(): void })[]
  private abandoned: Promise<unknown> | undefined

  constructor(
    private readonly keeper: SeatKeeper,
    taken: TakenSeat[],
  ) {
    this.kept = taken.map((one) => ({ ...one, stopRenewing: keeper.keep(one.seat) }))
  }

  /** The caller has gone, and the handler has not. Hanging up must not be a way to have more running. */
  readonly keepDuring = (work: Promise<unknown>): void => {
    this.abandoned = work
  }

  /**
   * Those that only this call still needed, or without one all. The answer waits for that, so that the next call finds
   * room, unless the outcome says that the database is away.
   */
  async giveUp(outcome: unknown, after?: Message): Promise<void> {
    const ended = this.kept.filter(({ until }) => after === undefined || until === after)
    this.kept = this.kept.filter((one) => !ended.includes(one))
    await this.abandoned
    for (const { stopRenewing } of ended) stopRenewing()
    const released = Promise.all(ended.map(({ seat }) => this.keeper.release(seat)))
    if (!(outcome instanceof Refusal && outcome.code === 'unavailable')) await released
  }
}
