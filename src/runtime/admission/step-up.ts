import { LRUCache } from 'lru-cache'
import type { Database } from '../../store/database.js'
import { tokenDigest } from '../../store/tokens.js'

/** Far longer than a client takes to refresh and send its call again. */
const RETRY_SECONDS = 30
/** However many calls are refused, a token costs one write in this time. */
const REMEMBERED_MS = 1000

/**
 * Only a 403 makes an OAuth client ask its user for more scope. Some answer it with a refresh instead, and on a second
 * 403 throw its sentence away. So an app that comes straight back with another token is not challenged again.
 */
export class StepUps {
  private readonly recent = new LRUCache<string, Promise<boolean>>({ max: 1000, ttl: REMEMBERED_MS })

  constructor(private readonly database: Database) {}

  shouldChallenge(keyId: string, tokenHash: string): Promise<boolean> {
    let verdict = this.recent.get(tokenHash)
    if (!verdict) {
      verdict = this.noteChallenge(keyId, tokenHash)
      this.recent.set(tokenHash, verdict)
    }
    return verdict
  }

  /** In the database, since the retry may reach another instance. */
  private async noteChallenge(keyId: string, tokenHash: string): Promise<boolean> {
    const { sql, guard } = this.database
    const noted = await guard(sql`
      insert into lintel.oauth_records as last (hash, model, payload, expires_at)
      values (
        ${tokenDigest(`Challenge ${keyId}`)}, 'Challenge', ${JSON.stringify({ tokenHash })},
        now() + make_interval(secs => ${RETRY_SECONDS})
      )
      on conflict (hash) do update set payload = excluded.payload, expires_at = excluded.expires_at
      where last.payload = excluded.payload or last.expires_at <= now()
      returning model`)
    return noted.length > 0
  }
}
