import { randomBytes } from 'node:crypto'
import type { Database } from './database.js'
import { hashToken } from './tokens.js'

/** Who is signed in. With no user, it is the account as a whole. */
export interface Person {
  accountId: string
  user: string | null
}

export const SIGN_IN_PATH = '/settings/sign-in'
export const LIFETIME_SECONDS = { link: 10 * 60, session: 12 * 60 * 60 }

type Kind = keyof typeof LIFETIME_SECONDS

export async function createSignIn(
  { sql, guard }: Database,
  kind: Kind,
  { accountId, user }: Person,
): Promise<{ token: string; expiresAt: Date }> {
  const token = randomBytes(32).toString('hex')
  const [row] = await guard(sql`
    insert into lintel.sign_ins
    values (
      decode(${hashToken(token)}, 'hex'), ${kind}, ${accountId}, ${user},
      now() + make_interval(secs => ${LIFETIME_SECONDS[kind]})
    )
    returning expires_at`)
  return { token, expiresAt: row?.expires_at }
}

export async function findSession({ sql, guard }: Database, token: string): Promise<Person | undefined> {
  const [person] = await guard(sql<Person[]>`
    select account_id as "accountId", user_id as "user" from lintel.sign_ins
    where hash = decode(${hashToken(token)}, 'hex') and kind = 'session' and expires_at > now()`)
  return person
}

/** Uses up a link or ends a session. Of two that race, only one gets the person. */
export async function takeSignIn({ sql, guard }: Database, kind: Kind, token: string): Promise<Person | undefined> {
  const [person] = await guard(sql<Person[]>`
    delete from lintel.sign_ins
    where hash = decode(${hashToken(token)}, 'hex') and kind = ${kind} and expires_at > now()
    returning account_id as "accountId", user_id as "user"`)
  return person
}
