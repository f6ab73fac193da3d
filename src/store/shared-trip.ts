import { storeUnavailable } from './errors.js'

interface Waiter<Item, Answer> {
  item: Item
  since: number
  resolve(answer: Answer): void
  reject(error: unknown): void
}

/** Each item of a trip takes advisory locks, and Postgres's lock table is sized for 64 per connection. */
const MOST_PER_TRIP = 128

/** Keeps one round trip in flight. Whatever arrives meanwhile shares the next, so load makes each trip cheaper. */
export class SharedTrip<Item, Answer> {
  private waiting: Waiter<Item, Answer>[] = []
  private travelling: Waiter<Item, Answer>[] = []
  private running = false

  constructor(
    private readonly send: (items: Item[]) => Promise<Answer[]>,
    /** From an item's arrival, not its departure: a frozen database must not make the queue wait twice. */
    private readonly timeoutMs: number | null,
  ) {}

  submit(item: Item): Promise<Answer> {
    return new Promise((resolve, reject) => {
      this.waiting.push({ item, since: performance.now(), resolve, reject })
      if (this.running) return
      this.running = true
      void this.run()
    })
  }

  private async run(): Promise<void> {
    const { timeoutMs } = this
    const watch = timeoutMs === null ? undefined : setInterval(() => this.expire(timeoutMs), timeoutMs / 20)
    while (this.waiting.length > 0) {
      // Requests that are already on their sockets get to join.
      await new Promise(setImmediate)
      const waiters = this.waiting.splice(0, MOST_PER_TRIP)
      this.travelling = waiters
      try {
        const answers = waiters.length > 0 ? await this.send(waiters.map((waiter) => waiter.item)) : []
        for (const [index, waiter] of waiters.entries()) waiter.resolve(answers[index] as Answer)
      } catch (error) {
        for (const waiter of waiters) waiter.reject(error)
      }
    }
    clearInterval(watch)
    this.running = false
  }

  private expire(timeoutMs: number): void {
    const cutoff = performance.now() - timeoutMs
    const late = [...this.travelling, ...this.waiting].filter((waiter) => waiter.since < cutoff)
    if (late.length === 0) return
    const error = storeUnavailable('timed out')
    for (const waiter of late) waiter.reject(error)
    this.waiting = this.waiting.filter((waiter) => waiter.since >= cutoff)
  }
}
