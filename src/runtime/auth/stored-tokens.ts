import type { Definition } from '../../definition/definition.js'
import { impliedInCommon } from '../../definition/scopes.js'
import type { Database } from '../../store/database.js'
import { createIdentifier, type Identity } from '../../store/identify.js'
import type { ExchangeBudget } from '../limits/budgets.js'
import { Refusal } from '../refusal.js'
import { planInForce } from '../tools.js'
import type { Authenticator } from './authenticator.js'
import type { Challenges } from './challenge.js'

/** Lintel's own keys, and the access tokens of its OAuth grants. */
export function storedTokens(
  definition: Definition,
  database: Database,
  challenges: Challenges,
  exchanges: ExchangeBudget | undefined,
): Authenticator {
  const identifier = createIdentifier(database, exchanges ?? null)

  return async (credential) => {
    const result = await identifier.submit(credential.tokenHash, credential)
    if (result.outcome === 'dead') return challenges.deadCredential(result.denial)
    if (result.outcome === 'over-budget') {
      const { budget } = exchanges as ExchangeBudget
      const { code, details } = budget.fullRefusal(budget.termsFor({ account: { plan: null } }), null, result)
      return new Refusal(code, { ...details, ...result.known })
    }

    const { appScopes, ...found } = result.found
    const identity: Identity = { ...found, isApp: appScopes !== null }
    if (appScopes) identity.scopes.push(...impliedInCommon(definition, identity.scopes, appScopes))
    identity.account.plan = planInForce(identity.account.plan, definition)
    return identity
  }
}
