import type { Reply } from './wire/http.js'

/** What would turn a skip into a verdict. `--strict` insists on the first two. */
export type Cure = 'key' | 'allow' | 'time' | 'hook' | 'url' | 'contract' | 'circumstance'

export class Skip extends Error {
  /** A sentence that it shares with skips of its kind, under which a report lists them together. */
  group?: string

  constructor(
    reason: string,
    readonly cure: Cure,
    readonly reply?: Reply,
  ) {
    super(reason)
  }

  among(group: string): this {
    this.group = group
    return this
  }
}

/** The server stopped the kit from checking, so the run is incomplete whatever its options. */
export class CutShort extends Skip {
  constructor(reason: string, reply?: Reply) {
    super(reason, 'circumstance', reply)
  }
}

export class OutOfTime extends Skip {
  constructor() {
    super('Needs more time than a first look takes. --strict or --only gives it.', 'time')
  }
}

/** Keys with more of a quota left would cure it, unless the check is one of a limit itself. */
export class QuotaSkip extends Skip {
  constructor(reason: string, reply?: Reply) {
    super(reason, 'key', reply)
  }
}

export class Failure extends Error {
  /** The check that has to run first for it to show. */
  after?: string
  /** The place in the contract that it is about. */
  at?: string[]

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
  if (value === undefined || value === false) throw undeclared(key)
  return value
}

export const UNDECLARED = 'These check what no contract of this run declares.'

export function undeclared(key: string): Skip {
  return new Skip(`No contract declares ${key}.`, 'contract').among(UNDECLARED)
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
