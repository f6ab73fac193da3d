import type { Interaction } from 'oidc-provider'
import type { Fragment, ISql } from 'postgres'
import type { Database } from '../../store/database.js'
import { release } from '../../store/functions.js'
import type { Person } from '../../store/sign-ins.js'
import type { Site } from '../site.js'
import { addressOf, CODE_SECONDS } from './records.js'

export interface Allowed extends Person {
  decision: 'allow'
  keyId: string
  /** The provider's id for the consent. */
  grantId: string
  scopes: string[]
  /** As the form had it, if it had the field. */
  dailyCredits?: number | null
}

/** What a person said to one request of an app. It is kept for as long as the request, whose form may come again. */
export type Answer = Allowed | { decision: 'deny' }

const MODEL = 'Answer'

async function findAnswer({ sql, guard }: Database, requestId: string): Promise<Answer | undefined> {
  const [row] = await guard(sql`select payload from lintel.oauth_records where hash = ${addressOf(MODEL, requestId)}`)
  return row && JSON.parse(row.payload)
}

function keeping(sql: ISql, { uid, exp }: Interaction, answer: Answer, earlier: Allowed | undefined): Fragment {
  return sql`${release(sql)}.keep_answer(
    ${addressOf(MODEL, uid)}, ${JSON.stringify(answer)}, to_timestamp(${exp}::float8),
    ${earlier ? JSON.stringify(earlier) : null}, ${earlier ? addressOf('Grant', earlier.grantId) : null}
  )`
}

/** Ends the `earlier` Allow, if there is one. False if another answer came first, or the app has that one's tokens. */
export async function keepDenial(
  { sql, guard }: Database,
  request: Interaction,
  earlier: Allowed | undefined,
): Promise<boolean> {
  const [row] = await guard(sql`select ${keeping(sql, request, { decision: 'deny' }, earlier)} as is_kept`)
  return row?.is_kept
}

/** What an Allow does to the app's grant, besides giving it the allowed scopes. */
export interface Terms {
  name: string
  /** The grant loses those of these that are not allowed. */
  asked: string[]
  /** Those of these that are not allowed are remembered as refused. */
  offered: string[]
  /** Undefined keeps the grant's limit. */
  dailyCredits: number | null | undefined
}

/** As `keepDenial`. Only the answer that is kept changes the grant, and in the same statement. */
export async function keepAllow(
  { database: { sql, guard }, definition }: Pick<Site, 'database' | 'definition'>,
  request: Interaction,
  earlier: Allowed | undefined,
  answer: Allowed,
  { name, asked, offered, dailyCredits }: Terms,
): Promise<boolean> {
  const implications = Object.entries(definition.scopes).map(([scope, { implies }]) => [scope, implies])
  const kept = await guard(sql`
    select ${release(sql)}.allow_app(
      ${answer.keyId}, ${addressOf('Grant', answer.grantId)}, to_timestamp(${request.exp + CODE_SECONDS}::float8), ${name},
      ${asked}::text[], ${answer.scopes}::text[], ${offered}::text[],
      ${JSON.stringify(Object.fromEntries(implications))}::text::jsonb, ${dailyCredits !== undefined}, ${dailyCredits ?? null}
    )
    where ${keeping(sql, request, answer, earlier)}`)
  return kept.length > 0
}

/** Whether the app has yet to collect the tokens of a consent, has them, or has lost the consent since. */
type Fate = 'waiting' | 'collected' | 'ended'

/** The answer that stands. An Allow that another answer replaces while it is read is not taken for one that has ended. */
export async function currentAnswer(database: Database, requestId: string): Promise<{ answer?: Answer; fate?: Fate }> {
  const answer = await findAnswer(database, requestId)
  if (answer?.decision !== 'allow') return { answer }
  const fate = await fateOf(database, answer)
  if (fate === 'ended' && (await isReplaced(database, requestId, answer))) return currentAnswer(database, requestId)
  return { answer, fate }
}

export async function isReplaced(database: Database, requestId: string, { grantId }: Allowed): Promise<boolean> {
  const answer = await findAnswer(database, requestId)
  return answer?.decision !== 'allow' || answer.grantId !== grantId
}

async function fateOf({ sql, guard }: Database, { grantId }: Allowed): Promise<Fate> {
  const [consent] = await guard(sql`
    select exists (select from lintel.oauth_records where consent = given.hash and model = 'RefreshToken') as is_collected
    from lintel.oauth_records given join lintel.keys on keys.id = given.key_id
    where given.hash = ${addressOf('Grant', grantId)} and least(keys.revoked_at, keys.expires_at, 'infinity') > now()`)
  if (!consent) return 'ended'
  return consent.is_collected ? 'collected' : 'waiting'
}
