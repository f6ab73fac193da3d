import type { Database } from '../../store/database.js'
import type { Person } from '../../store/sign-ins.js'
import { addressOf } from './records.js'

export interface Allowed extends Person {
  decision: 'allow'
  keyId: string
  /** The provider's id for the consent. */
  grantId: string
  scopes: string[]
}

/** What a person said to one request of an app. It is kept for as long as the request, whose form may come again. */
export type Answer = Allowed | { decision: 'deny' }

const MODEL = 'Answer'

export async function findAnswer({ sql, guard }: Database, requestId: string): Promise<Answer | undefined> {
  const [row] = await guard(sql`select payload from lintel.oauth_records where hash = ${addressOf(MODEL, requestId)}`)
  return row && JSON.parse(row.payload)
}

/** Resolves to the answer that stands: of several at once, the first, unless `replaces`. */
export async function keepAnswer(
  { sql, guard }: Database,
  request: { uid: string; exp: number },
  answer: Answer,
  { replaces = false } = {},
): Promise<Answer> {
  const [row] = await guard(sql`
    insert into lintel.oauth_records as kept (hash, model, payload, expires_at)
    values (${addressOf(MODEL, request.uid)}, ${MODEL}, ${JSON.stringify(answer)}, to_timestamp(${request.exp}::float8))
    on conflict (hash) do update set payload = case when ${replaces} then excluded.payload else kept.payload end
    returning payload`)
  return JSON.parse(row?.payload)
}

/** Whether the app has yet to collect the tokens of a consent, has them, or has lost the consent since. */
export async function fateOf(
  { sql, guard }: Database,
  { grantId }: Allowed,
): Promise<'waiting' | 'collected' | 'ended'> {
  const [consent] = await guard(sql`
    select exists (select from lintel.oauth_records where consent = given.hash and model = 'RefreshToken') as is_collected
    from lintel.oauth_records given join lintel.keys on keys.id = given.key_id
    where given.hash = ${addressOf('Grant', grantId)} and least(keys.revoked_at, keys.expires_at, 'infinity') > now()`)
  if (!consent) return 'ended'
  return consent.is_collected ? 'collected' : 'waiting'
}
