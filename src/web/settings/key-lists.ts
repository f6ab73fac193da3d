import type { Fragment } from 'postgres'
import { KEY_END, KEY_USER, keyset, readByIndex } from '../../operations/keyset.js'
import type { Database } from '../../store/database.js'
import { isUuid } from '../../store/uuid.js'
import { holdsTokens } from '../oauth/grants.js'
import type { Viewer } from '../sign-in/session.js'
import type { Site } from '../site.js'
import { type ListPage, readPage } from './paging.js'

export interface KeyRow {
  id: string
  kind: 'key' | 'grant'
  user: string | null
  name: string
  hint: string | null
  /** The service's `authenticate` vouches for it. */
  isExternal: boolean
  scopes: string[]
  dailyCredits: number | null
  spentToday: number
  isRevoked: boolean
  expiresAt: Date | null
  endedAt: Date | null
  lastUsedAt: Date | null
  createdAt: Date
}

export interface KeyLists {
  /** What the viewer is looking for; empty for everything. */
  search: string
  keys: ListPage<KeyRow>
  apps: ListPage<KeyRow>
  ended: ListPage<KeyRow>
  disconnected: ListPage<KeyRow>
}

export type OwnKey = Pick<KeyRow, 'id' | 'kind' | 'name' | 'dailyCredits' | 'isRevoked'> & { hasEnded: boolean }

export const ENDED_LISTS = { key: 'ended', grant: 'disconnected' } as const

export const LONGEST_SEARCH = 255
export const KEYS_PER_PAGE = 25
const ORDER = { [KEY_END]: 'timestamptz', created_at: 'timestamptz', id: 'uuid' }

/** A whole key is found by its hint, and is not written back into the page and its links. */
export function searchIn(query: URLSearchParams): string {
  const line = (query.get('find') ?? '').replace(/\p{Cc}/gu, ' ').trim()
  return (/lintel_[\da-f]{44}([\da-f]{4})/.exec(line)?.[1] ?? line.slice(0, LONGEST_SEARCH)).toWellFormed()
}

function matching({ sql }: Database, search: string): Fragment {
  if (isUuid(search)) return sql`(id = ${search} or user_id = ${search} or name = ${search})`
  return sql`strpos(lower(concat_ws(chr(10), name, user_id, hint)), lower(${search})) > 0`
}

export async function keyListsOf(
  site: Pick<Site, 'database' | 'settings'>,
  viewer: Viewer,
  query: URLSearchParams,
): Promise<KeyLists> {
  const { database, settings } = site
  const { sql } = database
  const search = searchIn(query)
  const endsAt = sql.unsafe(KEY_END)
  const read = (
    parameter: string,
    kind: KeyRow['kind'],
    range: Fragment,
    only = sql`true`,
  ): Promise<ListPage<KeyRow>> => {
    const columns = sql`
      id, kind, user_id as "user", name, hint, service_key is not null as "isExternal",
      scopes, daily_credits::float8 as "dailyCredits",
      revoked_at is not null as "isRevoked", expires_at as "expiresAt", coalesce(revoked_at, expires_at) as "endedAt",
      last_used_at as "lastUsedAt", created_at as "createdAt",
      coalesce(
        (select spent from lintel.daily_spending where key_id = keys.id and day = (select lintel.today())), 0
      )::float8 as "spentToday"`
    const scope = { ...(viewer.user !== null && { [KEY_USER]: viewer.user }), account_id: viewer.account.id, kind }
    const filter = search === '' ? only : sql`(${matching(database, search)} and ${only})`
    const list = { parameter, table: 'keys', columns, scope, order: ORDER, range, filter, size: KEYS_PER_PAGE }
    return readPage(database, list, query)
  }
  // An outside issuer's app gets new tokens without us. A grant that names no client is the operator's own doing.
  const isConnected = settings.oauthIssuer ? sql`true` : sql`(client_id is null or ${holdsTokens(sql)})`
  // The ended are read last, so that one which ends meanwhile is not missed by both lists.
  return {
    search,
    keys: await read('keys', 'key', sql`${endsAt} > now()`),
    apps: await read('apps', 'grant', sql`${endsAt} > now()`, isConnected),
    ended: await read('ended', 'key', sql`${endsAt} <= now()`),
    disconnected: await read('disconnected', 'grant', sql`${endsAt} <= now()`),
  }
}

/** A key or an app that the viewer may change, or undefined for any other id. */
export async function findOwnKey({ sql, guard }: Database, viewer: Viewer, id: string): Promise<OwnKey | undefined> {
  if (!isUuid(id)) return undefined
  const [key] = await guard(sql<OwnKey[]>`
    select
      id, kind, name, daily_credits::float8 as "dailyCredits", revoked_at is not null as "isRevoked",
      ${sql.unsafe(KEY_END)} <= now() as "hasEnded"
    from lintel.keys
    where id = ${id} and account_id = ${viewer.account.id}
      and ${viewer.user === null ? sql`true` : sql`user_id = ${viewer.user}`}`)
  return key
}

/** Whether this many working keys name the viewer's user, or no user for a viewer who is none. */
export async function hasWorkingKeys(database: Database, { account, user }: Viewer, count: number): Promise<boolean> {
  const { sql } = database
  const scope = { [KEY_USER]: user ?? '', account_id: account.id, kind: 'key' }
  const { within, descending } = keyset(sql, { scope, order: Object.keys(ORDER) })
  const keys = await readByIndex(
    database,
    sql`select from lintel.keys where ${within} and ${sql.unsafe(KEY_END)} > now() order by ${descending} limit ${count}`,
  )
  return keys.length === count
}
