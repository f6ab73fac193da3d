import { checkedAnswer } from '../runtime/auth/service-tokens/answer.js'
import type { FixtureTokens } from '../runtime/service.js'
import { handlersOf, planInForce } from '../runtime/tools.js'
import { LintelError } from '../store/errors.js'
import { keyOfToken, recordServiceToken, saltedHasher, serviceKeysOf, type Vouched } from '../store/service-tokens.js'
import { type AccountRecord, accountOperations } from './accounts.js'
import { withoutUndefined } from './input.js'
import { type Keys, keyOperations } from './keys.js'
import type { Store } from './store.js'

/** Keys for test accounts: the service's own if it has `fixtureTokens`, and otherwise Lintel's. */
export interface FixtureKeys {
  createKey: Keys['create']
  /** Like `createKey`, it is not held to a limit on keys. */
  updateKey: Keys['update']
  /** One of the service's own is revoked in its key store alone, so that the kit sees how soon that holds. */
  revokeKey(id: string): Promise<void>
  /** Has the service revoke all that it made for an account that is about to go. */
  revokeTokensOf(accountId: string): Promise<void>
}

/** Of a token whose key is given no expiry, or one that has passed. */
const TOKEN_LIFETIME_MS = 24 * 3_600_000

const misfit = (problem: string): LintelError =>
  new LintelError('setup', `authenticate ${problem} for a token that fixtureTokens.create has just made.`)

export function fixtureKeyOperations(store: Store): FixtureKeys {
  const { database, service } = store
  const { definition } = service
  const handlers = handlersOf(service)
  const keys = keyOperations(store, { forFixtures: true })
  const tellsUsersApart =
    definition.limits.some(({ per }) => per === 'user') ||
    Object.values(definition.resources).some(({ visibility }) => visibility === 'user')

  /** A token that is not what was asked for would show as a fault of the server's, or reach a customer's account. */
  async function vouchedFor(token: string, account: AccountRecord, user: string | null): Promise<Vouched> {
    if (!handlers.authenticate) throw new LintelError('setup', 'A service with fixtureTokens needs authenticate too.')
    if (typeof token !== 'string') throw new LintelError('setup', 'fixtureTokens.create must return the token.')
    const signal = AbortSignal.timeout(definition.http.storeTimeoutMs)
    const vouched = checkedAnswer(await handlers.authenticate(token, { signal }), token, definition)
    if (!vouched) throw misfit('returns nothing')
    if (vouched.externalId !== account.externalId) throw misfit('names another account than the one asked for')
    if (vouched.plan !== null && planInForce(vouched.plan, definition) !== account.plan) {
      throw misfit('names another plan than the one asked for')
    }
    if (tellsUsersApart && vouched.user !== user) throw misfit('names another user than the one asked for')
    if (vouched.shownKey === '') throw misfit('gives a key that holds the token')
    const known = await serviceKeysOf(database, { accountId: account.id })
    if (known.some(({ key }) => key === vouched.key)) throw misfit("gives an earlier token's key")
    return vouched
  }

  const mint =
    (tokens: FixtureTokens): Keys['create'] =>
    async (ref, { user = null, ...changes } = {}) => {
      const account = await accountOperations(store).get(ref)
      const asked = new Date(changes.expiresAt ?? 0)
      const token = await tokens.create({
        account: { externalId: account.externalId as string, plan: account.plan },
        user,
        scopes: changes.scopes ?? Object.keys(definition.scopes),
        expiresAt: asked.getTime() > Date.now() ? asked : new Date(Date.now() + TOKEN_LIFETIME_MS),
      })
      const vouched = await vouchedFor(token, account, user)
      const hash = (await saltedHasher(database))(token)
      await recordServiceToken(database, hash, vouched, null)
      const id = (await keyOfToken(database, hash)) as string
      // Lintel holds the key to these itself, since the service's key store may know no scopes and no expiry.
      if (Object.keys(withoutUndefined(changes)).length > 0) await keys.update(id, changes)
      return { id, token }
    }

  async function revokeAtService(which: Parameters<typeof serviceKeysOf>[1]): Promise<boolean> {
    const { fixtureTokens } = handlers
    const found = fixtureTokens ? await serviceKeysOf(database, which) : []
    for (const { externalId, key } of found) await fixtureTokens?.revoke({ account: { externalId }, key })
    return found.length > 0
  }

  return {
    createKey: handlers.fixtureTokens ? mint(handlers.fixtureTokens) : keys.create,
    updateKey: keys.update,
    async revokeKey(keyId) {
      if (!(await revokeAtService({ keyId }))) await keys.revoke(keyId)
    },
    async revokeTokensOf(accountId) {
      await revokeAtService({ accountId })
    },
  }
}
