import type { Interaction } from 'oidc-provider'
import type { Database } from '../../store/database.js'
import { addressOf } from './records.js'

// An Allow that did not count, because the person must sign in or look again. The page starts from it when it comes back.

const MODEL = 'Draft'
const KEPT_FIELDS = ['scopes', 'dailyCredits', 'shownLimit']

export async function keepDraft(
  { sql, guard }: Database,
  { uid, exp }: Interaction,
  form: URLSearchParams,
): Promise<void> {
  const draft = JSON.stringify([...form].filter(([name]) => KEPT_FIELDS.includes(name)))
  await guard(sql`
    insert into lintel.oauth_records (hash, model, payload, expires_at)
    values (${addressOf(MODEL, uid)}, ${MODEL}, ${draft}, to_timestamp(${exp}::float8))
    on conflict (hash) do update set payload = excluded.payload`)
}

export async function findDraft({ sql, guard }: Database, { uid }: Interaction): Promise<URLSearchParams | undefined> {
  const [row] = await guard(sql`select payload from lintel.oauth_records where hash = ${addressOf(MODEL, uid)}`)
  return row && new URLSearchParams(JSON.parse(row.payload))
}
