import { RoundRobin } from '../../../store/fairness/round-robin.js'
import { Shares } from '../../../store/fairness/shares.js'

export interface LaneRules {
  atOnce: number
  /** Of look-ups that come to nothing: so many at first, and so many more each second. */
  burst: number
  perSecond: number
  mostWaiting: number
  patienceMs: number
}

/** Once the allowance is used up, a longer line of one address would only wait to be turned away. */
const MOST_WAITING_WHEN_SPENT = 4

interface Waiter {
  address: string
  since: number
  resolve(mayGo: boolean): void
}

/** Bounds the look-ups that reach the service's key store. Addresses take turns, so a flood delays itself most. */
export class Lane {
  private readonly waiting = new RoundRobin<Waiter>()
  private readonly seats: Shares
  private running = 0
  private allowance: number
  private filledAt = performance.now()
  private timer: NodeJS.Timeout | undefined

  constructor(private readonly rules: LaneRules) {
    this.seats = new Shares(rules.mostWaiting)
    this.allowance = rules.burst
  }

  /** False if there is no room soon enough. Whoever gets true must `leave`. */
  async enter(address: string): Promise<boolean> {
    this.refill()
    const isHopeless = this.allowance < 1 && this.seats.heldBy(address) >= MOST_WAITING_WHEN_SPENT
    if (isHopeless || !this.seats.hasRoomFor(address)) return false
    return new Promise((resolve) => {
      this.seats.add(address, 1)
      this.waiting.push(address, { address, since: performance.now(), resolve })
      this.advance()
    })
  }

  /** A look-up that found a caller costs no allowance, since its answer is remembered. */
  leave(wasFruitful: boolean): void {
    this.running--
    if (wasFruitful) this.allowance++
    this.advance()
  }

  private refill(): void {
    const { burst, perSecond } = this.rules
    const now = performance.now()
    this.allowance = Math.min(burst, this.allowance + ((now - this.filledAt) * perSecond) / 1000)
    this.filledAt = now
  }

  private advance(): void {
    this.refill()
    while (!this.waiting.isEmpty && this.running < this.rules.atOnce && this.allowance >= 1) {
      this.running++
      this.allowance--
      this.answer(this.waiting.shift() as Waiter, true)
    }
    if (!this.waiting.isEmpty) this.timer ??= setTimeout(this.tick, 1000 / this.rules.perSecond)
  }

  private readonly tick = (): void => {
    this.timer = undefined
    const cutoff = performance.now() - this.rules.patienceMs
    for (const late of this.waiting.takeWhile(({ since }) => since < cutoff)) this.answer(late, false)
    this.advance()
  }

  private answer({ address, resolve }: Waiter, mayGo: boolean): void {
    this.seats.add(address, -1)
    resolve(mayGo)
  }
}
