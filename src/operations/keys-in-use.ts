import type { Member } from '../runtime/limits/buckets.js'
import type { Database } from '../store/database.js'
import { KEY_END, KEY_USER, keyset, readByIndex } from './keyset.js'

/** A working key, or an app's grant. */
export interface KeyInUse {
  id: string
  name: string
  hint: string | null
  user: string | null
}

export interface KeysInUse {
  keys: KeyInUse[]
  /** There are more than were read. */
  isPartial: boolean
}

const COLUMNS = 'id, name, hint, user_id as "user"'

/** Those that last longest, and among them the newest. */
function working(database: Database, { accountId, user }: Member, kind: string, most: number): Promise<KeyInUse[]> {
  const { sql } = database
  const scope = { ...(user !== null && { [KEY_USER]: user }), account_id: accountId, kind }
  const { within, descending } = keyset(sql, { scope, order: [KEY_END, 'created_at', 'id'] })
  return readByIndex(
    database,
    sql<KeyInUse[]>`
      select ${sql.unsafe(COLUMNS)} from lintel.keys
      where ${within} and ${sql.unsafe(KEY_END)} > now() order by ${descending} limit ${most}`,
  )
}

function calledLast(database: Database, { accountId, user }: Member, most: number): Promise<KeyInUse[]> {
  const { sql } = database
  const scope = { ...(user !== null && { of_user: user }), of_account: accountId }
  const { within, descending } = keyset(sql, { scope, order: ['minute'] })
  return readByIndex(
    database,
    sql<KeyInUse[]>`
      select ${sql.unsafe(COLUMNS)} from lintel.keys
      where id = any (array(select key_id from lintel.activity where ${within} order by ${descending} limit ${most}))
        and ${sql.unsafe(KEY_END)} > now()`,
  )
}

/**
 * The keys and apps of an account or of one user. Use is kept by key and cannot be searched by account, so where there
 * are more than `most`, only that many are taken, with those behind the latest calls.
 */
export async function keysInUse(database: Database, member: Member, most: number): Promise<KeysInUse> {
  const keys = await working(database, member, 'key', most + 1)
  const apps = await working(database, member, 'grant', most + 1 - keys.length)
  const found = [...keys, ...apps]
  if (found.length <= most) return { keys: found, isPartial: false }
  const chosen = [...(await calledLast(database, member, most)), ...found.slice(0, most)]
  return { keys: [...new Map(chosen.map((key) => [key.id, key])).values()], isPartial: true }
}
