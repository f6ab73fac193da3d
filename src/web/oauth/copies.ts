import type { Database } from '../../store/database.js'
import { addressOf } from './records.js'

const MODEL = 'Document'
/** Anyone may have a document fetched, so its copy is brief until its client gets a token. */
const UNUSED_SECONDS = 24 * 60 * 60

export async function saveCopy({ sql, guard }: Database, url: string, text: string): Promise<void> {
  await guard(sql`
    insert into lintel.oauth_records as stored (hash, model, payload, expires_at)
    values (${addressOf(MODEL, url)}, ${MODEL}, ${text}, now() + make_interval(secs => ${UNUSED_SECONDS}))
    on conflict (hash) do update
    set payload = excluded.payload, expires_at = case when stored.expires_at is not null then excluded.expires_at end`)
}

export async function keepCopy({ sql, guard }: Database, url: string): Promise<void> {
  await guard(sql`
    update lintel.oauth_records set expires_at = null where hash = ${addressOf(MODEL, url)} and expires_at is not null`)
}

export async function readCopy({ sql, guard }: Database, url: string): Promise<string | undefined> {
  const [copy] = await guard(sql`
    select payload from lintel.oauth_records
    where hash = ${addressOf(MODEL, url)} and (expires_at is null or expires_at > now())`)
  return copy?.payload
}

export async function dropCopy({ sql, guard }: Database, url: string): Promise<void> {
  await guard(sql`delete from lintel.oauth_records where hash = ${addressOf(MODEL, url)}`)
}
