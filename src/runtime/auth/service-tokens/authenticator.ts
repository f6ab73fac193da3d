import { type Identity, idsOf } from '../../../store/identify.js'
import { createTokenFinder, knowToken, saltedHasher } from '../../../store/service-tokens.js'
import { isLintelToken } from '../../../store/tokens.js'
import type { Door } from '../../http/door.js'
import type { Logger } from '../../log.js'
import { Refusal } from '../../refusal.js'
import type { Authenticate } from '../../service.js'
import type { Authenticator, Credential, OutsideIssuer } from '../authenticator.js'
import type { Challenges } from '../challenge.js'
import { askerOf } from './ask.js'
import { Flights } from './flights.js'
import { KeyStore, type KeyStoreParts } from './key-store.js'

/** What can be passed on in a header as it is. */
const TOKEN_SHAPE = /^[!-~]+$/
/** The OAuth access tokens of earlier releases have no prefix, and live on after an upgrade. */
const UNMARKED_SHAPE = /^[\w-]{43}$/

export interface ServiceTokenParts extends Omit<KeyStoreParts, 'ask'> {
  authenticate: Authenticate
  log: Logger
  door: Pick<Door, 'addressOf'>
  challenges: Pick<Challenges, 'deadCredential'>
  outsideIssuer: OutsideIssuer | undefined
  /** Finds a token by its hash, and takes a key exchange if one is due. */
  stored: Authenticator
  /** That of the limit of key exchanges, if there is one. */
  rememberMs: number | undefined
}

/**
 * Takes the tokens that the service's `authenticate` vouches for, beside those that `own` knows. They are stored under a
 * salted hash, and admission then treats them like any other.
 */
export async function withServiceTokens(own: Authenticator, parts: ServiceTokenParts): Promise<Authenticator> {
  const { definition, database, door, challenges, stored, rememberMs } = parts
  const hashOf = await saltedHasher(database)
  const keyStore = new KeyStore({ ...parts, ask: askerOf(parts.authenticate, definition, parts.log) })
  const finder = createTokenFinder(database)
  const flights = new Flights<Identity | Refusal>()

  async function identify(credential: Credential): Promise<Identity | Refusal> {
    const { token, source } = credential
    const mayBeOwn = definition.http.oauth && UNMARKED_SHAPE.test(token)
    if (mayBeOwn && (await finder.submit(credential.tokenHash, credential.tokenHash))) return own(credential)

    const hash = hashOf(token)
    const salted = { ...credential, tokenHash: hash }
    const before = await stored(salted)
    const isKnown = !(before instanceof Refusal)
    // Over the budget of key exchanges.
    if (!isKnown && before.code !== 'unauthorized') return before

    const belief = await keyStore.verdictOn({ token, hash, address: door.addressOf(source), isKnown })
    if (belief instanceof Refusal) return belief
    if ('reason' in belief) {
      return challenges.deadCredential({ caller: isKnown ? idsOf(before) : before.details.caller, ...belief })
    }
    if (!isKnown && rememberMs !== undefined) await knowToken(database, salted, rememberMs)
    const identity = await stored(salted)
    if (identity instanceof Refusal) return identity
    const scopes = Object.keys(definition.scopes).filter((scope) => identity.scopes.includes(scope))
    return { ...identity, scopes, isApp: false, user: belief.user, credential: token, believedUntil: belief.until }
  }

  return (credential) => {
    const { token, tokenHash, address } = credential
    if (!TOKEN_SHAPE.test(token) || isLintelToken(token) || parts.outsideIssuer?.isNamedBy(token))
      return own(credential)
    return flights.share(rememberMs === undefined ? tokenHash : tokenHash + address, () => identify(credential))
  }
}
