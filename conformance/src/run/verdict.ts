import type { Reply } from '../wire/http.js'

/** What would turn a skip into a verdict. `--strict` insists on the first two. */
export type Cure = 'key' | 'allow' | 'hook' | 'url' | 'contract' | 'circumstance'

export class Skip extends Error {
  constructor(
    reason: string,
    readonly cure: Cure,
    readonly reply?: Reply,
  ) {
    super(reason)
  }
}

/** Keys with more of a quota left would cure it, unless the check is one of a limit itself. */
export class QuotaSkip extends Skip {
  constructor(reason: string, reply?: Reply) {
    super(reason, 'key', reply)
  }
}

export class Failure extends Error {
  /** Without `received`, the report shows the reply. */
  constructor(
    readonly expected: string,
    readonly reply?: Reply,
    readonly received?: string,
  ) {
    super(expected)
  }
}

/** Against a recommendation, or suspect without proof. */
export class Warning extends Failure {}

export function demand(holds: unknown, expected: string, reply?: Reply, received?: string): asserts holds {
  if (!holds) throw new Failure(expected, reply, received)
}

export function advise(holds: unknown, expected: string, reply?: Reply, received?: string): void {
  if (!holds) throw new Warning(expected, reply, received)
}

export function demandStatus(reply: Reply, status: number, occasion: string): void {
  demand(reply.status === status, `${status} ${occasion}`, reply)
}

/** The contract's value, or a skip that names the missing key. */
export function declared<T>(value: T | undefined | false, key: string): T {
  if (value === undefined || value === false) throw new Skip(`The contract does not declare ${key}.`, 'contract')
  return value
}

/** The value, or the skip that stood in its way. */
export async function orSkip<T>(work: () => T | Promise<T>): Promise<T | Skip> {
  try {
    return await work()
  } catch (error) {
    if (error instanceof Skip) return error
    throw error
  }
}
