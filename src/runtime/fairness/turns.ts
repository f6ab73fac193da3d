import { setImmediate as nextIteration } from 'node:timers/promises'
import { RoundRobin } from '../../store/fairness/round-robin.js'

/** After this long, the event loop gets to read its sockets. */
const SLICE_MS = 2
/** Sockets are read and written outside any turn, so that work is reckoned by its size. */
const BYTES_PER_MS = 100_000
/** About as many light turns as fill half a slice. */
const MOST_TOGETHER = 12
/** After a long round, turns are taken singly for this many times as long, so that the heavy account is found. */
const SINGLY_FOR = 10

interface Turn {
  account: string
  bytes: number
  begin(): void
}

/** A tick that is asked for here comes after every promise callback that a round leads to. */
const endOfRound = (): Promise<void> => new Promise((resolve) => process.nextTick(resolve))

/**
 * Shares the event loop. Accounts take turns at it, and a turn lasts until its code next waits for something. A call
 * needs the loop a dozen times, so while others are being served, an account rests after a long turn for as long again.
 * While turns are light, those of different accounts are taken and timed together, as one round, which costs less.
 */
export class Turns {
  private readonly waiting = new RoundRobin<Turn>()
  private readonly resting = new Set<string>()
  private isRunning = false
  /** The accounts whose turn it is. */
  private round: string[] = []
  private roundBytes = 0
  private singlyUntil = 0

  constructor(private readonly isContested: () => boolean) {}

  waitingOf(account: string): number {
    return this.waiting.lengthOf(account)
  }

  /** `bytes` is how much the turn sends or receives. */
  take(account: string, bytes = 0): Promise<void> {
    return new Promise((begin) => {
      this.waiting.push(account, { account, bytes, begin })
      if (!this.isRunning) void this.run()
    })
  }

  /** For work that has waited for something. It may hold a connection, so it goes before the account's new work. */
  resume(account: string): Promise<void> | undefined {
    if (this.round.includes(account)) return undefined
    return new Promise((begin) => {
      this.waiting.pushFirst(account, { account, bytes: 0, begin })
      if (!this.isRunning) void this.run()
    })
  }

  /** For bytes whose number is known only during the account's turn. */
  charge(account: string, bytes: number): void {
    if (this.round.includes(account)) this.roundBytes += bytes
  }

  private readonly mayJoin = (account: string): boolean => !this.resting.has(account) && !this.round.includes(account)

  private async run(): Promise<void> {
    this.isRunning = true
    let sliceEnd = 0
    while (!this.waiting.isEmpty) {
      let start = performance.now()
      if (start > sliceEnd) {
        await nextIteration()
        start = performance.now()
        sliceEnd = start + SLICE_MS
      }
      this.beginRound(start < this.singlyUntil ? 1 : MOST_TOGETHER)
      const { round } = this
      if (round.length === 0) break
      await endOfRound()
      this.round = []

      const end = performance.now()
      const transferMs = this.roundBytes / BYTES_PER_MS
      const tookMs = end - start + transferMs
      sliceEnd -= transferMs
      if (tookMs <= SLICE_MS) continue
      this.singlyUntil = Math.max(this.singlyUntil, end + SINGLY_FOR * tookMs)
      if (round.length === 1 && this.isContested()) this.rest(round[0] as string, tookMs)
    }
    this.isRunning = false
  }

  private beginRound(mostTurns: number): void {
    this.roundBytes = 0
    while (this.round.length < mostTurns && this.roundBytes < BYTES_PER_MS) {
      const turn = this.waiting.shift(this.mayJoin)
      if (!turn) return
      this.round.push(turn.account)
      this.roundBytes += turn.bytes
      turn.begin()
    }
  }

  private rest(account: string, ms: number): void {
    this.resting.add(account)
    setTimeout(() => {
      this.resting.delete(account)
      if (!this.isRunning) void this.run()
    }, ms)
  }
}
