import type { Fragment, ISql } from 'postgres'
import { dailyDefaultOf } from '../../definition/credits.js'
import { withImplied } from '../../definition/scopes.js'
import type { Database } from '../../store/database.js'
import { release } from '../../store/functions.js'
import type { Person } from '../../store/sign-ins.js'
import type { Site } from '../site.js'

export interface Permission extends Person {
  clientId: string
  name: string
  allowed: string[]
  /** When an outside issuer gave it, in seconds since the epoch. */
  issuedAt?: number
  /** What a grant that is new is to have. */
  dailyCredits?: number | null
}

interface Connected {
  /** Of the app's row in lintel.keys. */
  keyId: string
  /** The permission is older than the app's last disconnection, so nothing was connected. */
  isOutdated: boolean
}

export async function connectApp(
  { database, definition }: Pick<Site, 'database' | 'definition'>,
  permission: Permission,
): Promise<Connected> {
  const { sql, guard } = database
  const { accountId, user, clientId, name, allowed, issuedAt = null, dailyCredits = null } = permission
  // More than the default waits for the app's tokens, as every raise does, so the answer can still be taken back.
  const limits = [dailyCredits, dailyDefaultOf(definition)].filter((limit) => limit !== null)
  const firstLimit = limits.length > 0 ? Math.min(...limits) : null
  const [row] = await guard(sql<Connected[]>`
    select connected is null as "isOutdated", coalesce(connected, (
      select id from lintel.keys
      where account_id = ${accountId} and client_id = ${clientId} and coalesce(user_id, '') = ${user ?? ''}
    )) as "keyId"
    from ${release(sql)}.connect_app(
      ${accountId}, ${user}, ${clientId}, ${name}, ${allowed}::text[], ${firstLimit}, to_timestamp(${issuedAt}::float8)
    ) connected`)
  return row as Connected
}

/** For a query of lintel.keys. False for an app that never collected its tokens, or let them all expire. */
export function holdsTokens(sql: ISql): Fragment {
  return sql`(
    exists (select from lintel.tokens where key_id = keys.id and expires_at > now() offset 0)
    or exists (
      select from lintel.oauth_records given join lintel.oauth_records token on token.consent = given.hash
      where given.key_id = keys.id and token.model = 'RefreshToken' and token.expires_at > now() offset 0
    )
  )`
}

/** What an app has of one person before they answer its request. */
export interface Standing {
  /** Of its grant, while it is connected. */
  keyId: string | undefined
  isConnected: boolean
  /** With those that they imply. */
  held: string[]
  /** What it asked for and was not given, since it was last disconnected. */
  refused: string[]
  /** It outlasts a disconnection. A new app has the spec's default. */
  dailyCredits: number | null
}

export async function standingOf(
  { database, definition }: Pick<Site, 'database' | 'definition'>,
  person: Person,
  clientId: string,
): Promise<Standing> {
  const { sql, guard } = database
  const [grant] = await guard(sql`
    select
      id, scopes, daily_credits::float8, least(revoked_at, expires_at, 'infinity') > now() as is_in_force,
      ${holdsTokens(sql)} as holds_tokens, ${release(sql)}.noted_scopes(id, 'Refusals') as refusals
    from lintel.keys
    where account_id = ${person.accountId} and client_id = ${clientId} and coalesce(user_id, '') = ${person.user ?? ''}`)
  const none = {
    keyId: undefined,
    isConnected: false,
    held: [],
    refused: [],
    dailyCredits: grant ? grant.daily_credits : dailyDefaultOf(definition),
  }
  if (!grant?.is_in_force) return none
  if (!grant.holds_tokens) return { ...none, refused: grant.refusals ?? [] }
  const held = withImplied(definition, grant.scopes)
  // Where nothing is noted, as for a grant of an earlier release, any scope that it lacks may have been refused.
  const refusals: string[] = grant.refusals ?? Object.keys(definition.scopes)
  return {
    ...none,
    keyId: grant.id,
    isConnected: true,
    held,
    refused: refusals.filter((scope) => !held.includes(scope)),
  }
}

/** A Deny refuses a connected app whatever it `asked` for beyond what it holds. */
export async function noteDenial(
  { sql, guard }: Database,
  { keyId, held, refused }: Standing,
  asked: string[],
): Promise<void> {
  if (!keyId) return
  await guard(sql`select ${release(sql)}.note_refusals(${keyId}, ${[...refused, ...asked]}::text[], ${held}::text[])`)
}

export async function isConnected({ sql, guard }: Database, keyId: string): Promise<boolean> {
  const [grant] = await guard(sql`
    select from lintel.keys where id = ${keyId} and revoked_at is null and (expires_at is null or expires_at > now())`)
  return grant !== undefined
}
