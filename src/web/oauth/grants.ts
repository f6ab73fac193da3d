import type { Fragment, ISql } from 'postgres'
import type { Database } from '../../store/database.js'
import { release } from '../../store/functions.js'
import type { Person } from '../../store/sign-ins.js'

export interface Permission extends Person {
  clientId: string
  name: string
  asked: string[]
  allowed: string[]
  /** When an outside issuer gave it, in seconds since the epoch. Left out, it is given now. */
  issuedAt?: number
  /** Left out, the grant keeps the limit that it has. */
  dailyCredits?: number | null
}

/** The id of the app's row in lintel.keys, or null if the permission is older than its last disconnection. */
export async function connectApp({ sql, guard }: Database, permission: Permission): Promise<string | null> {
  const { accountId, user, clientId, name, asked, allowed, issuedAt, dailyCredits } = permission
  const [row] = await guard(sql`
    select ${release(sql)}.connect_app(
      ${accountId}, ${user}, ${clientId}, ${name}, ${asked}::text[], ${allowed}::text[],
      ${issuedAt === undefined ? sql`'infinity'` : sql`to_timestamp(${issuedAt}::float8)`},
      ${dailyCredits !== undefined}, ${dailyCredits ?? null}
    ) as id`)
  return row?.id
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
  isConnected: boolean
  held: string[]
  /** What it asked for and was not given, since it was last disconnected. */
  refused: string[]
  /** It outlasts a disconnection. */
  dailyCredits: number | null
}

const CONSENTS_RECALLED = 20

function refusedIn(consent: string): string[] {
  const byResource: Record<string, string> = JSON.parse(consent).rejected?.resources ?? {}
  return Object.values(byResource).flatMap((scopes) => scopes.split(' '))
}

export async function standingOf({ sql, guard }: Database, person: Person, clientId: string): Promise<Standing> {
  const [grant] = await guard(sql`
    select
      scopes, daily_credits::float8,
      least(revoked_at, expires_at, 'infinity') > now() and ${holdsTokens(sql)} as is_connected,
      array(
        select payload from lintel.oauth_records where key_id = keys.id and model = 'Grant'
        order by expires_at desc limit ${CONSENTS_RECALLED}
      ) as consents
    from lintel.keys
    where account_id = ${person.accountId} and client_id = ${clientId} and coalesce(user_id, '') = ${person.user ?? ''}`)
  const dailyCredits = grant?.daily_credits ?? null
  if (!grant?.is_connected) return { isConnected: false, held: [], refused: [], dailyCredits }
  const refused = grant.consents.flatMap(refusedIn).filter((scope: string) => !grant.scopes.includes(scope))
  return { isConnected: true, held: grant.scopes, refused, dailyCredits }
}

export async function isConnected({ sql, guard }: Database, keyId: string): Promise<boolean> {
  const [grant] = await guard(sql`
    select from lintel.keys where id = ${keyId} and revoked_at is null and (expires_at is null or expires_at > now())`)
  return grant !== undefined
}
