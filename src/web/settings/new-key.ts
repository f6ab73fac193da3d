import { randomUUID } from 'node:crypto'
import { PostgresError } from 'postgres'
import { type KeyCap, keyCapsOf, TooManyKeys } from '../../operations/key-caps.js'
import { insertKey } from '../../operations/keys.js'
import type { Database } from '../../store/database.js'
import { newToken, tokenDigest } from '../../store/tokens.js'
import { type Submission, sealed } from '../sign-in/session.js'
import type { Visit } from '../visit.js'
import { hasWorkingKeys } from './key-lists.js'

export interface WantedKey {
  name: string
  expiresAt: Date | null
  dailyCredits: number | null
  scopes: string[]
}

export type NewKey =
  | { state: 'ready'; token: string }
  | { state: 'shown-before' | 'ended' | 'too-many' }
  | { state: 'capped'; cap: KeyCap }

/** Each key has budgets of its own, so nobody may give themselves keys without end. A limit on keys takes its place. */
export const MOST_KEYS = 100
/** Long enough for a second click or a reload, but not for whoever goes back through the browser's history later. */
const SHOWN_FOR_SECONDS = 5 * 60
const UNIQUE_VIOLATION = '23505'

async function madeBefore({ sql, guard }: Database, token: string): Promise<NewKey | undefined> {
  const [key] = await guard(sql`
    select
      least(revoked_at, expires_at) <= now() as has_ended,
      created_at > now() - make_interval(secs => ${SHOWN_FOR_SECONDS}) as is_new
    from lintel.keys where id = (select key_id from lintel.tokens where hash = ${tokenDigest(token)})`)
  if (!key) return undefined
  if (key.has_ended) return { state: 'ended' }
  return key.is_new ? { state: 'ready', token } : { state: 'shown-before' }
}

function capped({ site }: Visit, viewer: Submission['viewer'], cap: KeyCap): NewKey {
  site.log.info({ accountId: viewer.account.id, code: 'too_many_keys', limit: cap.limit.name }, 'key refused')
  return { state: 'capped', cap }
}

/**
 * The token follows from the session and the form, which has a random field. So the same form, sent again to any
 * instance, finds the key that it made and can show its token, though only the hash is stored.
 */
export async function makeKeyOnce(visit: Visit, { viewer, form }: Submission, wanted: WantedKey): Promise<NewKey> {
  const { database, definition } = visit.site
  const { name, scopes, dailyCredits, expiresAt } = wanted
  const once = form.get('once') || randomUUID()
  const token = newToken(sealed(visit, 'key', once, name, scopes, dailyCredits, form.get('expiresInDays')))

  const caps = await keyCapsOf(database, definition, viewer.account.id)
  // Counted first, so that a twin which takes the last place meanwhile is still found.
  const isFull = caps.length === 0 && (await hasWorkingKeys(database, viewer, MOST_KEYS))
  const earlier = await madeBefore(database, token)
  if (earlier) return earlier
  if (isFull) return { state: 'too-many' }

  const owner = { account_id: viewer.account.id, user_id: viewer.user }
  try {
    await insertKey(
      database,
      { ...owner, name, scopes, daily_credits: dailyCredits, expires_at: expiresAt },
      token,
      caps,
    )
  } catch (error) {
    // A twin may have taken the last place.
    if (error instanceof TooManyKeys) return (await madeBefore(database, token)) ?? capped(visit, viewer, error.cap)
    const lostToTwin = error instanceof PostgresError && error.code === UNIQUE_VIOLATION
    if (!lostToTwin) throw error
  }
  return { state: 'ready', token }
}
