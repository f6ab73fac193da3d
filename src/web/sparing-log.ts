import type { Logger } from '../runtime/log.js'

export const MOST_LINES_A_MINUTE = 60
const MINUTE_MS = 60_000
const LONGEST_VALUE = 300

interface Allowance {
  since: number
  used: number
  leftOut: number
}

function shortened(value: unknown): string | undefined {
  return (typeof value === 'string' ? value : JSON.stringify(value))?.slice(0, LONGEST_VALUE)
}

/** For what a stranger can cause at will. */
export class SparingLog {
  private readonly allowances = new Map<string, Allowance>()

  constructor(private readonly log: Logger) {}

  /**
   * Each message and `reason` has its own allowance, so that a flood of one kind hides no other, and neither may quote
   * the request. The next line of a kind says how many were left out.
   */
  warn(message: string, { reason, ...details }: { reason?: string } & Record<string, unknown>): void {
    const kind = `${message} ${reason}`
    const now = Date.now()
    const allowance = this.allowances.get(kind) ?? { since: now, used: 0, leftOut: 0 }
    this.allowances.set(kind, allowance)

    if (now - allowance.since >= MINUTE_MS) Object.assign(allowance, { since: now, used: 0 })
    if (++allowance.used > MOST_LINES_A_MINUTE) {
      allowance.leftOut++
      return
    }
    const values = Object.entries(details).map(([name, value]) => [name, shortened(value)])
    this.log.warn({ reason, ...Object.fromEntries(values), leftOut: allowance.leftOut || undefined }, message)
    allowance.leftOut = 0
  }
}
