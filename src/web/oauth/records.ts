import { type Adapter, type AdapterPayload, errors } from 'oidc-provider'
import { type Fragment, PostgresError } from 'postgres'
import type { Database } from '../../store/database.js'
import { release } from '../../store/functions.js'
import { hashToken, tokenDigest } from '../../store/tokens.js'

/** Anyone may register, so a client that nobody has allowed by then is forgotten. */
const UNUSED_CLIENT_SECONDS = 7 * 24 * 60 * 60
/**
 * Calls that meet an expiry together each refresh with the same token, so for this long after its first use it still
 * gives a new pair. Later, its use is taken for theft (RFC 9700 section 4.14.2).
 */
export const REFRESH_GRACE_SECONDS = 30
export const CODE_SECONDS = 5 * 60
const STEMS_FROM_CONSENT = ['AuthorizationCode', 'AccessToken', 'RefreshToken']
const FOREIGN_KEY_VIOLATION = '23503'

export const addressOf = (model: string, id: string): Buffer => tokenDigest(`${model} ${id}`)

/** Without what would let a reader of the database act as the client: ids are codes and tokens. */
function storable({ jti: _id, returnTo: _holdsId, ...payload }: AdapterPayload): string {
  return JSON.stringify({ ...payload, client_secret: payload.client_secret && hashToken(payload.client_secret) })
}

/** oidc-provider's storage for one of its models. To the provider, a grant's row in lintel.keys is the "account". */
export class Records implements Adapter {
  constructor(
    private readonly database: Database,
    private readonly model: string,
  ) {}

  async upsert(id: string, payload: AdapterPayload, seconds: number | undefined): Promise<void> {
    const { model } = this
    const { sql, guard } = this.database
    // Who is signed in is Settings' business. With no session of its own, the provider asks at every request.
    if (model === 'Session') return
    const consent = STEMS_FROM_CONSENT.includes(model) ? addressOf('Grant', payload.grantId as string) : null
    try {
      await guard(sql`
        insert into lintel.oauth_records (hash, model, payload, key_id, consent, expires_at)
        values (
          ${addressOf(model, id)}, ${model}, ${storable(payload)}, ${model === 'Grant' ? (payload.accountId as string) : null},
          ${consent}, now() + make_interval(secs => ${seconds ?? UNUSED_CLIENT_SECONDS})
        )
        on conflict (hash) do update set payload = excluded.payload, expires_at = excluded.expires_at`)
      if (model === 'Grant') await this.keepClient(payload.clientId as string)
      if (model === 'AccessToken') await this.admitAtMcp(id, payload, seconds as number, consent as Buffer)
      // The last step of redeeming a code. From here on, the Allow cannot be taken back.
      if (model === 'RefreshToken') await guard(sql`select ${release(sql)}.widen_app(${consent})`)
    } catch (error) {
      const lostToRevocation = error instanceof PostgresError && error.code === FOREIGN_KEY_VIOLATION
      throw lostToRevocation ? new errors.InvalidGrant('grant was revoked') : error
    }
  }

  async find(id: string): Promise<AdapterPayload | undefined> {
    const { sql, guard } = this.database
    const [row] = await guard(sql`
      select payload, ${this.isSpent()} as is_spent from lintel.oauth_records
      where hash = ${addressOf(this.model, id)} and (expires_at is null or expires_at > now())`)
    if (!row) return undefined
    const payload: AdapterPayload = JSON.parse(row.payload)
    return this.model === 'Client' ? payload : { ...payload, jti: id, consumed: row.is_spent || undefined }
  }

  /** The provider reads and then consumes, so of two requests at once with one code it would serve both. */
  async consume(id: string): Promise<void> {
    const { sql, guard } = this.database
    const hash = addressOf(this.model, id)
    const [consumed] = await guard(sql`
      update lintel.oauth_records set consumed_at = coalesce(consumed_at, now())
      where hash = ${hash} and not ${this.isSpent()} returning hash`)
    if (consumed) return
    await guard(
      sql`select ${release(sql)}.end_consent((select consent from lintel.oauth_records where hash = ${hash}))`,
    )
    throw new errors.InvalidGrant('already used')
  }

  async destroy(id: string): Promise<void> {
    const { sql, guard } = this.database
    const hash = addressOf(this.model, id)
    // A token is destroyed only as the first step of ending its consent, which is done here in one.
    if (this.model === 'Grant' || STEMS_FROM_CONSENT.includes(this.model)) {
      await guard(
        sql`select ${release(sql)}.end_consent((select coalesce(consent, hash) from lintel.oauth_records where hash = ${hash}))`,
      )
    } else await guard(sql`delete from lintel.oauth_records where hash = ${hash}`)
  }

  revokeByGrantId(grantId: string): Promise<void> {
    return new Records(this.database, 'Grant').destroy(grantId)
  }

  /** For sessions and the device flow, neither of which is stored. */
  async findByUid(): Promise<undefined> {}
  async findByUserCode(): Promise<undefined> {}

  private isSpent(): Fragment {
    const { sql } = this.database
    if (this.model !== 'RefreshToken') return sql`(consumed_at is not null)`
    return sql`coalesce(consumed_at < now() - make_interval(secs => ${REFRESH_GRACE_SECONDS}), false)`
  }

  private async keepClient(clientId: string): Promise<void> {
    const { sql, guard } = this.database
    await guard(sql`update lintel.oauth_records set expires_at = null where hash = ${addressOf('Client', clientId)}`)
  }

  private async admitAtMcp(token: string, payload: AdapterPayload, seconds: number, consent: Buffer): Promise<void> {
    const { sql, guard } = this.database
    await guard(sql`
      insert into lintel.tokens (hash, key_id, scopes, expires_at, consent)
      values (
        ${tokenDigest(token)}, ${payload.accountId as string}, ${payload.scope?.match(/\S+/g) ?? []}::text[],
        now() + make_interval(secs => ${seconds}), ${consent}
      )`)
  }
}
