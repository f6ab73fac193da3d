import { storeUnavailable } from './errors.js'
import { RoundRobin } from './fairness/round-robin.js'

interface Waiter<Item, Answer> {
  owner: string
  item: Item
  since: number
  resolve(answer: Answer): void
  reject(error: unknown): void
}

/** Each item of a trip takes advisory locks, and Postgres's lock table is sized for 64 per connection. */
const MOST_PER_TRIP = 128

/** Keeps one round trip in flight. Whatever arrives meanwhile shares the next, so load makes each trip cheaper. */
export class SharedTrip<Item, Answer> {
  private arrived: Waiter<Item, Answer>[] = []
  /** Those for whom a trip had no room. */
  private readonly waiting = new RoundRobin<Waiter<Item, Answer>>()
  private travelling: Waiter<Item, Answer>[] = []
  private running = false

  constructor(
    private readonly send: (items: Item[]) => Promise<Answer[]>,
    /** From an item's arrival, not its departure: a frozen database must not make the queue wait twice. */
    private readonly timeoutMs: number | null,
  ) {}

  /** When more wait than one trip takes, their owners take turns. */
  submit(owner: string, item: Item): Promise<Answer> {
    return new Promise((resolve, reject) => {
      this.arrived.push({ owner, item, since: performance.now(), resolve, reject })
      if (this.running) return
      this.running = true
      void this.run()
    })
  }

  private async run(): Promise<void> {
    const { timeoutMs } = this
    const watch = timeoutMs === null ? undefined : setInterval(() => this.expire(timeoutMs), timeoutMs / 20)
    while (this.arrived.length > 0 || !this.waiting.isEmpty) {
      // Requests that are already on their sockets get to join.
      await new Promise(setImmediate)
      const waiters = this.board()
      try {
        const answers = waiters.length > 0 ? await this.send(waiters.map((waiter) => waiter.item)) : []
        for (const [index, waiter] of waiters.entries()) waiter.resolve(answers[index] as Answer)
      } catch (error) {
        for (const waiter of waiters) waiter.reject(error)
      }
    }
    clearInterval(watch)
    this.travelling = []
    this.running = false
  }

  private board(): Waiter<Item, Answer>[] {
    if (this.waiting.isEmpty && this.arrived.length <= MOST_PER_TRIP) {
      this.travelling = this.arrived
      this.arrived = []
      return this.travelling
    }
    this.lineUp()
    this.travelling = []
    while (!this.waiting.isEmpty && this.travelling.length < MOST_PER_TRIP) {
      this.travelling.push(this.waiting.shift() as Waiter<Item, Answer>)
    }
    return this.travelling
  }

  private lineUp(): void {
    for (const waiter of this.arrived) this.waiting.push(waiter.owner, waiter)
    this.arrived = []
  }

  private expire(timeoutMs: number): void {
    this.lineUp()
    const cutoff = performance.now() - timeoutMs
    const isLate = (waiter: Waiter<Item, Answer>): boolean => waiter.since < cutoff
    const late = [...this.travelling.filter(isLate), ...this.waiting.takeWhile(isLate)]
    if (late.length === 0) return
    const error = storeUnavailable('timed out')
    for (const waiter of late) waiter.reject(error)
  }
}
