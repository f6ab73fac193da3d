import type { Runtime } from '../runtime/runtime.js'

export const MOST_LINES_A_MINUTE = 60
const MINUTE_MS = 60_000
const LONGEST_VALUE = 300

interface Allowance {
  since: number
  used: number
  leftOut: number
}

const allowancesOf = new WeakMap<Runtime, Map<string, Allowance>>()

function shortened(value: unknown): string | undefined {
  return (typeof value === 'string' ? value : JSON.stringify(value))?.slice(0, LONGEST_VALUE)
}

/**
 * For what a stranger can cause at will. Each message and `reason` has its own allowance, so that a flood of one kind
 * hides no other, and neither may quote the request. The next line of a kind says how many were left out.
 */
export function warnSparingly(
  runtime: Runtime,
  message: string,
  { reason, ...details }: { reason?: string } & Record<string, unknown>,
): void {
  const allowances = allowancesOf.get(runtime) ?? new Map<string, Allowance>()
  const kind = `${message} ${reason}`
  const now = Date.now()
  const allowance = allowances.get(kind) ?? { since: now, used: 0, leftOut: 0 }
  allowancesOf.set(runtime, allowances.set(kind, allowance))

  if (now - allowance.since >= MINUTE_MS) Object.assign(allowance, { since: now, used: 0 })
  if (++allowance.used > MOST_LINES_A_MINUTE) {
    allowance.leftOut++
    return
  }
  const values = Object.entries(details).map(([name, value]) => [name, shortened(value)])
  runtime.log.warn({ reason, ...Object.fromEntries(values), leftOut: allowance.leftOut || undefined }, message)
  allowance.leftOut = 0
}
