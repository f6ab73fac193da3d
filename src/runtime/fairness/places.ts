import type { HttpRules } from '../../definition/definition.js'
import { Shares } from '../../store/fairness/shares.js'
import type { Client } from '../http/incoming.js'

/** What requests keep in memory. Each kind is shared out on its own, so that none can starve another. */
type Load = 'bodies' | 'replies' | 'transfers'

export const MEMORY_PER_LOAD = 64 * 1024 * 1024
/** The number of places bounds anything up to this size. */
export const SMALL_BYTES = 16 * 1024
/** A client that takes nothing of its reply for this long is cut off. */
const STALLED_READER_MS = 60_000
const CONTEST_LINGERS_MS = 1000
/** An instance that is stopping starts calls for this long, which lets a quick batch finish. */
export const LAST_START_MS = 1000

/** One request's place on this instance, and the memory that it answers for. */
export class Place {
  private readonly bytes: Record<Load, number> = { bodies: 0, replies: 0, transfers: 0 }
  private resultBytes = 0

  constructor(
    readonly owner: string,
    private readonly seats: Shares,
    private readonly memory: Record<Load, Shares>,
  ) {
    seats.add(owner, 1)
  }

  /** An owner that holds nothing always has room, whatever the others hold. */
  hasRoomFor(load: Load): boolean {
    const shares = this.memory[load]
    return shares.heldBy(this.owner) === 0 || shares.hasRoomFor(this.owner)
  }

  /** Answers for this many bytes in all from now on. */
  hold(load: Load, bytes: number): void {
    const counted = bytes > SMALL_BYTES ? bytes : 0
    if (counted === this.bytes[load]) return
    this.memory[load].add(this.owner, counted - this.bytes[load])
    this.bytes[load] = counted
  }

  /** The same, unless the owner is over its share. */
  tryToHold(load: Load, bytes: number): boolean {
    if (bytes > SMALL_BYTES && !this.hasRoomFor(load)) return false
    this.hold(load, bytes)
    return true
  }

  /** Answers for one more result of the request. Unless it `mustBeTold`, there may be no room for it. */
  addResult(bytes: number, mustBeTold: boolean): boolean {
    this.resultBytes += bytes
    if (!mustBeTold) return this.tryToHold('replies', this.resultBytes)
    this.hold('replies', this.resultBytes)
    return true
  }

  /** Leaves, but answers for a reply or a download until the client has taken it. */
  leave(client?: Client): void {
    this.seats.add(this.owner, -1)
    this.hold('bodies', 0)
    if (this.bytes.replies + this.bytes.transfers === 0) return
    const letGo = (): void => {
      this.hold('replies', 0)
      this.hold('transfers', 0)
    }
    if (!client || client.isGone) letGo()
    else {
      client.whenGone(letGo)
      client.dropIfStalled(STALLED_READER_MS)
    }
  }
}

/** Shares an instance's places and memory among accounts. */
export class Places {
  private readonly seats: Shares
  private readonly memory: Record<Load, Shares>
  private contestedUntil = 0
  private lastOwner: string | undefined
  private lastStartAt: number | undefined

  constructor({ maxInFlight, maxBodyBytes }: HttpRules) {
    this.seats = new Shares(maxInFlight)
    this.memory = {
      // One body alone always fits.
      bodies: new Shares(Math.max(MEMORY_PER_LOAD, 4 * maxBodyBytes)),
      replies: new Shares(MEMORY_PER_LOAD),
      transfers: new Shares(MEMORY_PER_LOAD),
    }
  }

  /** Requests to /mcp and /files being worked on. */
  get inFlight(): number {
    return this.seats.taken
  }

  /** Whether several accounts are being served, or just were: one that has called is likely to call again. */
  get isContested(): boolean {
    return this.seats.owners > 1 || performance.now() < this.contestedUntil
  }

  get isTooLateToStart(): boolean {
    return this.lastStartAt !== undefined && performance.now() > this.lastStartAt
  }

  beginToStop(): void {
    this.lastStartAt ??= performance.now() + LAST_START_MS
  }

  /** Undefined for an owner that is over its share. */
  enter(owner: string): Place | undefined {
    if (owner !== this.lastOwner) this.contestedUntil = performance.now() + CONTEST_LINGERS_MS
    this.lastOwner = owner
    return this.seats.hasRoomFor(owner) ? new Place(owner, this.seats, this.memory) : undefined
  }
}
