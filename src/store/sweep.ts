import type { Database } from './database.js'
import { FUNCTIONS_SCHEMA, release } from './functions.js'
import { toMicroseconds } from './identify.js'

const ROWS_PER_STATEMENT = 5000
export const ACTIVITY_DAYS = 7
const IDLE_WRITER_DAYS = 30
const EXPIRED_TOKEN_DAYS = 7
const LAPSED_HOLD_MINUTES = 5

export interface Retention {
  auditDays: number
  /** How far back each limit looks, by the word that ends its buckets' ids. */
  limitsMs: Record<string, number>
}

function expiryRules({ auditDays, limitsMs }: Retention): Record<string, string> {
  const spans = Object.fromEntries(Object.entries(limitsMs).map(([name, ms]) => [name, toMicroseconds(ms)]))
  const spansLiteral = `'${JSON.stringify(spans).replaceAll("'", "''")}'`
  const spent = `${FUNCTIONS_SCHEMA}.is_spent(id, span, period, moments, ${spansLiteral}, (select lintel.clock()))`
  const pastTimestamp = 'expires_at < now()'
  const pastMoment = 'expiry < (select lintel.clock())'
  const refilled = 'full_at < (select lintel.clock())'
  return {
    'lintel.brief_uses': spent,
    'lintel.lasting_uses': spent,
    'lintel.brief_token_buckets': refilled,
    'lintel.lasting_token_buckets': refilled,
    'lintel.seats': pastMoment,
    'lintel.own_limits': 'until < now()',
    // Where the first release kept use.
    'lintel.windows': 'expiries[cardinality(expiries)] < (select lintel.clock())',
    'lintel.quotas': pastMoment,
    'lintel.known_tokens': pastMoment,
    // An app that was idle comes back with its expired token, which must not count as a guess at a key.
    'lintel.tokens': `expires_at < now() - interval '${EXPIRED_TOKEN_DAYS} days'`,
    'lintel.sign_ins': pastTimestamp,
    'lintel.oauth_records': pastTimestamp,
    // A call that is still alive may yet renew it.
    'lintel.holds': `expires_at < now() - interval '${LAPSED_HOLD_MINUTES} minutes'`,
    'lintel.replays': pastTimestamp,
    'lintel.files': pastTimestamp,
    'lintel.upload_parts': pastTimestamp,
    'lintel.activity': `minute < now() - interval '${ACTIVITY_DAYS} days'`,
    'lintel.usage_writers': `at < now() - interval '${IDLE_WRITER_DAYS} days'`,
    'lintel.audit': `at < now() - interval '${auditDays} days'`,
  }
}

/** Deletes what has expired. Nothing depends on it for correctness: every reader checks expiry itself. */
export async function sweep({ sql, guard, embedded }: Database, retention: Retention): Promise<void> {
  for (const [table, expired] of Object.entries(expiryRules(retention))) {
    let deleted: number
    do {
      const [row] = await guard(
        sql`select ${release(sql)}.sweep_table(${table}, ${expired}, ${ROWS_PER_STATEMENT}) as deleted`,
      )
      deleted = row?.deleted
    } while (deleted === ROWS_PER_STATEMENT)
  }
  // PGlite has no autovacuum.
  if (embedded) await sql`vacuum`
}
