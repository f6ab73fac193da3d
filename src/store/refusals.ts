import { PostgresError } from 'postgres'

/** The error code that a statement refused with, through `lintel.refuse` or a constraint named `CODE` or `CODE__more`. */
export function refusalIn(error: unknown): { code: string; values: Record<string, unknown> } | undefined {
  if (!(error instanceof PostgresError)) return undefined
  if (error.code === 'LT001') return { code: error.message, values: JSON.parse(error.detail ?? '{}') }
  const code = error.constraint_name?.split('__')[0]
  return code && error.code.startsWith('23') ? { code, values: {} } : undefined
}

/** The oid of the owned table in which a reference guard found no row that the caller can see. */
export function missedParentIn(error: unknown): number | undefined {
  if (!(error instanceof PostgresError) || error.code !== '23503') return undefined
  const oid = /^lintel\.parent (\d+)$/.exec(error.detail ?? '')?.[1]
  return oid === undefined ? undefined : Number(oid)
}

/** Whether a write failed because the account that it names has no row. */
export function missedAccountIn(error: unknown): boolean {
  return error instanceof PostgresError && error.code === '23503' && /\b(accounts|balances)\b/.test(error.detail ?? '')
}
