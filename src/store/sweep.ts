import type { Database } from './database.js'

const ROWS_PER_STATEMENT = 5000
const ACTIVITY_DAYS = 7

function expiryRules(auditDays: number): Record<string, string> {
  const pastTimestamp = 'expires_at < now()'
  const pastMoment = 'expiry < (select lintel.clock())'
  return {
    'lintel.windows': 'expiries[cardinality(expiries)] < (select lintel.clock())',
    'lintel.quotas': pastMoment,
    'lintel.known_tokens': pastMoment,
    'lintel.tokens': pastTimestamp,
    'lintel.sign_ins': pastTimestamp,
    'lintel.oauth_records': pastTimestamp,
    'lintel.holds': pastTimestamp,
    'lintel.replays': pastTimestamp,
    'lintel.files': pastTimestamp,
    'lintel.activity': `minute < now() - interval '${ACTIVITY_DAYS} days'`,
    'lintel.audit': `at < now() - interval '${auditDays} days'`,
  }
}

/** Deletes what has expired. Nothing depends on it for correctness: every reader checks expiry itself. */
export async function sweep({ sql, guard, embedded }: Database, auditDays: number): Promise<void> {
  for (const [table, expired] of Object.entries(expiryRules(auditDays))) {
    let deleted: number
    do {
      const [row] = await guard(sql`select lintel.sweep_table(${table}, ${expired}, ${ROWS_PER_STATEMENT}) as deleted`)
      deleted = row?.deleted
    } while (deleted === ROWS_PER_STATEMENT)
  }
  // PGlite has no autovacuum.
  if (embedded) await sql`vacuum`
}
