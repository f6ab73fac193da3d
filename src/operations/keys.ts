import type { Fragment, Helper, Row } from 'postgres'
import { dailyDefaultOf } from '../definition/credits.js'
import type { Database } from '../store/database.js'
import { LintelError } from '../store/errors.js'
import { release } from '../store/functions.js'
import { isoMilliseconds } from '../store/precise-date.js'
import { hashToken, newToken } from '../store/tokens.js'
import { isUuid } from '../store/uuid.js'
import { type AccountRef, accountIdOf } from './account-lookup.js'
import { checkedChoice, checkedDate, checkedText, checkedWholeNumber, given, invalid, optional } from './input.js'
import { type KeyCap, keyCapsOf, withinCaps } from './key-caps.js'
import { KEY_USER, keyset, readByIndex } from './keyset.js'
import { assertOptions, type OptionRules } from './options.js'
import { checkedLimit, PAGE, type Page } from './paging.js'
import { limitsInForce } from './served-limits.js'
import type { Store } from './store.js'

export interface KeyRecord {
  id: string
  /** A grant is an OAuth app's access. */
  kind: 'key' | 'grant'
  account: string
  accountId: string
  user: string | null
  name: string
  /** The service's `authenticate` vouches for it. Lintel did not make its token. */
  external: boolean
  /** The token's last characters. */
  hint: string | null
  scopes: string[]
  dailyCredits: number | null
  expiresAt: string | null
  revokedAt: string | null
  /** To the minute. */
  lastUsedAt: string | null
  createdAt: string
}

export interface KeyOptions {
  name?: string
  /** A new key has all of the spec's if left out. */
  scopes?: readonly string[]
  /** Null is no limit. A new key has the spec's `credits.dailyDefault` if left out. */
  dailyCredits?: number | null
  expiresAt?: Date | string | null
}

export interface Keys {
  /** The token is stored only as its hash, so this is the one time that it can be read. */
  create(account: AccountRef, options?: KeyOptions & { user?: string | null }): Promise<{ id: string; token: string }>
  update(id: string, changes: KeyOptions): Promise<KeyRecord>
  revoke(id: string): Promise<KeyRecord>
  /** Newest first. A `user` of null selects the keys that name none. */
  list(filter?: { account?: AccountRef; user?: string | null } & Page<string>): Promise<KeyRecord[]>
}

const HINT_LENGTH = 4

const CHANGES: OptionRules<KeyOptions> = { name: null, scopes: null, dailyCredits: null, expiresAt: null }
const NEW_KEY: OptionRules<KeyOptions & { user: string }> = {
  name: null,
  scopes: 'for every scope',
  dailyCredits: "for the spec's dailyDefault, or else no daily limit",
  expiresAt: 'for a key that never expires',
  user: 'for a key that names no user',
}
const FILTER = { account: "to list every account's keys", user: "to list every user's keys", ...PAGE }

function toRecord(row: Row): KeyRecord {
  return {
    id: row.id,
    kind: row.kind,
    account: row.account,
    accountId: row.account_id,
    user: row.user_id,
    name: row.name,
    external: row.service_key !== null,
    hint: row.hint,
    scopes: row.scopes,
    dailyCredits: row.daily_credits === null ? null : Number(row.daily_credits),
    expiresAt: row.expires_at && isoMilliseconds(row.expires_at),
    revokedAt: row.revoked_at && isoMilliseconds(row.revoked_at),
    lastUsedAt: row.last_used_at && isoMilliseconds(row.last_used_at),
    createdAt: isoMilliseconds(row.created_at),
  }
}

interface KeyColumns extends Record<string, unknown> {
  account_id: string
  user_id: string | null
  expires_at?: Date | null
}

/** Fails, and leaves no key, if the token is taken or a cap is reached. */
export async function insertKey(
  database: Database,
  columns: KeyColumns,
  token: string,
  caps: KeyCap[],
): Promise<string> {
  const { sql } = database
  const key = { accountId: columns.account_id, user: columns.user_id, expiresAt: columns.expires_at ?? null }
  const insert = sql`
    with key as (insert into lintel.keys ${sql({ ...columns, hint: token.slice(-HINT_LENGTH) })} returning id)
    insert into lintel.tokens (hash, key_id) select decode(${hashToken(token)}, 'hex'), id from key returning key_id`
  const [created] = await withinCaps(database, caps, key, insert)
  return created?.key_id
}

/** Test accounts need more than a customer gets, so their keys know no limit on keys and no default daily limit. */
export function keyOperations(store: Store, { forFixtures = false } = {}): Keys {
  const { database, service } = store
  const { sql, guard } = database
  const allScopes = Object.keys(service.definition.scopes)
  const capsOf = async (accountId: string): Promise<KeyCap[]> =>
    forFixtures ? [] : keyCapsOf(database, await limitsInForce(store), accountId)

  function columnsOf({ name, scopes, dailyCredits, expiresAt }: KeyOptions): Record<string, never> {
    if (scopes !== undefined && !Array.isArray(scopes)) throw invalid('scopes must be a list.')
    return given({
      name: name === undefined ? undefined : checkedText("A key's name", name),
      scopes: scopes && [...new Set(scopes.map((scope) => checkedChoice('scope', scope, allScopes)))],
      daily_credits: optional(dailyCredits, (credits) => checkedWholeNumber('The daily credit limit', credits)),
      expires_at: optional(expiresAt, (date) => checkedDate('The expiry', date)),
    })
  }

  async function read(selection: Fragment): Promise<KeyRecord[]> {
    const rows = await readByIndex(
      database,
      sql`select *, (select name from lintel.accounts where id = account_id) as account from lintel.keys ${selection}`,
    )
    return rows.map(toRecord)
  }

  /** As text, which keeps the microseconds. */
  async function creationOf(id: string): Promise<string> {
    const [key] = isUuid(id) ? await guard(sql`select created_at::text from lintel.keys where id = ${id}`) : []
    if (!key) throw new LintelError('not_found', "before must be a key's id, and there is no key with that one.")
    return key.created_at
  }

  /** A new expiry can bring a key back to life, and it then needs a place under the caps. */
  async function change(
    id: string,
    assignments: Fragment | Helper<object, []>,
    expiresAt?: Date | null,
  ): Promise<KeyRecord> {
    const [key] = isUuid(id) ? await read(sql`where id = ${id}`) : []
    // The value is not repeated: it may be a token, pasted in place of its id.
    if (!key) throw new LintelError('not_found', 'There is no key with that id. "lintel keys list" shows the ids.')
    const mayRevive = expiresAt !== undefined && key.kind === 'key' && !key.external
    const update = sql`update lintel.keys set ${assignments} where id = ${id}`
    if (mayRevive) await withinCaps(database, await capsOf(key.accountId), { ...key, expiresAt }, update)
    else await guard(update)
    return (await read(sql`where id = ${id}`))[0] as KeyRecord
  }

  return {
    async create(account, options = {}) {
      assertOptions(options, NEW_KEY)
      const token = newToken()
      const columns = {
        name: 'Key',
        scopes: allScopes,
        daily_credits: forFixtures ? null : dailyDefaultOf(service.definition),
        ...columnsOf(options),
        user_id: optional(options.user, (user) => checkedText('A user', user)) ?? null,
        account_id: await accountIdOf(database, account),
      }
      return { id: await insertKey(database, columns, token, await capsOf(columns.account_id)), token }
    },
    async update(id, changes) {
      assertOptions(changes, CHANGES)
      const columns = columnsOf(changes)
      if (Object.keys(columns).length === 0) throw invalid('Give at least one thing to change.')
      const { scopes = null, daily_credits: limit } = columns
      if (isUuid(id) && (scopes || limit !== undefined)) {
        await guard(sql`select ${release(sql)}.overrule_app(${id}, ${scopes}::text[], ${limit !== undefined})`)
      }
      return change(id, sql({ ...columns, ...(scopes === null ? {} : { has_set_scopes: true }) }), columns.expires_at)
    },
    revoke: (id) => change(id, sql`revoked_at = coalesce(revoked_at, now())`),
    async list(filter = {}) {
      assertOptions(filter, FILTER)
      const { account } = filter
      const user = optional(filter.user, (text) => checkedText('A user', text))
      const limit = checkedLimit(filter.limit)
      const scope = {
        ...(user !== undefined && { [KEY_USER]: user ?? '' }),
        ...(account !== undefined && { account_id: await accountIdOf(database, account) }),
      }
      const last = optional(filter.before, (id) => checkedText('before', id))
      const before = last ? sql`${await creationOf(last)}::text::timestamptz, ${last}::uuid` : undefined
      const { within, descending } = keyset(sql, { scope, order: ['created_at', 'id'], before })
      return read(sql`where ${within} order by ${descending} limit ${limit}`)
    },
  }
}
