import { generateKeyPairSync } from 'node:crypto'
import Provider, {
  type Client,
  type Configuration,
  errors,
  type FindAccount,
  interactionPolicy,
  type KoaContextWithOIDC,
} from 'oidc-provider'
import { ensureSecret } from '../../store/settings.js'
import { hashToken, TOKEN_PREFIX } from '../../store/tokens.js'
import { cookieTag } from '../cookies.js'
import { Problem } from '../pages/problem.js'
import { FLOW_SECONDS } from '../sign-in/waiting.js'
import type { Site } from '../site.js'
import { throttle } from '../throttle.js'
import { fitClient } from './clients.js'
import { keepCopy } from './copies.js'
import { ClientDocuments, failureBehind } from './documents.js'
import { isConnected } from './grants.js'
import { CLIENT_AUTH_METHODS, CLIENT_SIGNING_ALGORITHMS, OAUTH_PATHS } from './metadata.js'
import { assertWithin, guardRequests, type ProviderSite } from './middleware.js'
import { CODE_SECONDS, Records } from './records.js'
import { isOwnResource, resourceOf } from './resource.js'
import { fitTokenRequest, withholdScopes } from './token-request.js'

/** Holds a request's id in the browser that made it. */
export const requestCookieOf = (site: Pick<Site, 'paths'>): string => `lintel${cookieTag(site)}-consent`

const DAY_SECONDS = 24 * 60 * 60
const LONGEST_CLIENT_URL = 500

function features(site: ProviderSite): Configuration['features'] {
  const resource = resourceOf(site)
  const scope = Object.keys(site.definition.scopes).join(' ')
  const off = { enabled: false }
  return {
    devInteractions: off,
    dPoP: off,
    pushedAuthorizationRequests: off,
    rpInitiatedLogout: off,
    userinfo: off,
    revocation: { enabled: true, allowedPolicy: (_context, client, token) => token.clientId === client.clientId },
    registration: { enabled: true, issueRegistrationAccessToken: false },
    clientIdMetadataDocument: {
      enabled: true,
      ack: 'draft-03',
      // Far shorter than an unused copy lasts, so that a client in use always has one.
      cacheDuration: { min: 30, max: 60 * 60 },
      async allowFetch(context, clientId) {
        // The consent page has no context, and only asks for a client that an authorization request has named.
        if (context) await assertWithin(site, 'client-documents', context)
        return clientId.length <= LONGEST_CLIENT_URL
      },
    },
    resourceIndicators: {
      enabled: true,
      defaultResource: (_context, _client, oneOf) => (oneOf ? [...oneOf] : resource),
      useGrantedResource: () => true,
      getResourceServerInfo(_context, indicator) {
        if (!isOwnResource(site, indicator)) {
          throw new errors.InvalidTarget(`this server issues tokens only for ${resource}`)
        }
        return { scope, audience: resource, accessTokenFormat: 'opaque' }
      },
    },
  }
}

/** The provider's last question before it issues tokens, and the first that comes with the code or refresh token. */
function findGrant(site: ProviderSite): FindAccount {
  const { database } = site
  return async (context, keyId, token) => {
    // Used refresh tokens are kept, to notice their reuse. That is never throttled, since it must end the consent.
    if (token?.kind === 'RefreshToken' && !token.consumed) await throttle(database, 'refreshes', keyId)
    if (!(await isConnected(database, keyId))) return undefined
    if (token?.kind === 'RefreshToken' || token?.kind === 'AuthorizationCode') {
      fitTokenRequest(site, context, token)
      const { clientId, jwksUri } = context.oidc.client as Client
      for (const url of [URL.canParse(clientId) && clientId, jwksUri && new URL(jwksUri).href]) {
        if (url) await keepCopy(database, url)
      }
    }
    return { accountId: keyId, claims: () => ({ sub: keyId }) }
  }
}

function configuration(site: ProviderSite, documents: ClientDocuments, cookieSecret: string): Configuration {
  const { database, paths } = site
  const tag = cookieTag(site)
  const { Prompt, Check } = interactionPolicy
  const undecided = new Check('undecided', 'the user must consent', (context) => !context.oidc.result?.consent)
  // The provider insists on a signing key. It signs nothing, since tokens are opaque and `openid` is never granted.
  const unusedKey = generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ format: 'jwk' })
  return {
    adapter: (model) => new Records(database, model),
    routes: OAUTH_PATHS,
    features: features(site),
    responseTypes: ['code'],
    pkce: { required: () => true },
    jwks: { keys: [unusedKey] },
    clientAuthMethods: [...CLIENT_AUTH_METHODS],
    enabledJWA: { clientAuthSigningAlgValues: [...CLIENT_SIGNING_ALGORITHMS] },
    clientDefaults: { id_token_signed_response_alg: 'ES256' },
    extraClientMetadata: {
      properties: ['application_type'],
      validator: (_context, _key, _value, all) => fitClient(all),
    },
    clientBasedCORS: () => true,
    cookies: {
      keys: [cookieSecret],
      names: { interaction: requestCookieOf(site), resume: `lintel${tag}-resume`, session: `lintel${tag}-unused` },
      long: { path: paths.base + OAUTH_PATHS.authorization },
    },
    interactions: {
      policy: [new Prompt({ name: 'consent', requestable: true }, undecided)],
      url: (_context, interaction) => `${paths.consent}/${interaction.uid}`,
    },
    findAccount: findGrant(site),
    expiresWithSession: () => false,
    issueRefreshToken: () => true,
    rotateRefreshToken: true,
    revokeGrantPolicy: () => true,
    ttl: {
      AuthorizationCode: CODE_SECONDS,
      AccessToken: 60 * 60,
      RefreshToken: 30 * DAY_SECONDS,
      Grant: 365 * DAY_SECONDS,
      Interaction: FLOW_SECONDS,
      Session: FLOW_SECONDS,
    },
    renderError(context, { error, error_description: description = error }) {
      const cure =
        error === 'invalid_client' ? 'Remove this server from the app and add it again' : 'Start again from the app'
      const advice = `The app's request was refused (${description}). ${cure}.`
      context.state.problem = new Problem(context.status, 'The app could not be connected', advice)
    },
    fetch: (url, options) => documents.fetch(String(url), options),
  }
}

/** By the prefix, even a token that is long forgotten is never shown to a service's `authenticate`. */
function markTokens(prototype: object): void {
  const model = prototype as { generateTokenId(): string }
  const unmarked = model.generateTokenId
  model.generateTokenId = function (): string {
    return TOKEN_PREFIX + unmarked.call(this)
  }
}

export async function createProvider(site: ProviderSite): Promise<Provider> {
  const cookieSecret = await ensureSecret(site.database, 'oauth-cookies')
  const documents = new ClientDocuments(site)
  const provider = new Provider(site.publicUrl, configuration(site, documents, cookieSecret))
  documents.attachTo(provider)
  withholdScopes(provider)
  // URLs and the cookies' Secure flag follow the public URL, whatever a proxy forwards.
  const { protocol, host } = new URL(site.publicUrl)
  Object.defineProperties(provider.request, { protocol: { value: protocol.slice(0, -1) }, host: { value: host } })
  provider.Client.prototype.compareClientSecret = function (secret: string): boolean {
    return hashToken(secret) === this.clientSecret
  }
  for (const { prototype } of [provider.AccessToken, provider.RefreshToken]) markTokens(prototype)
  provider.on('server_error', (context: KoaContextWithOIDC, error: unknown) => {
    context.state.failure = error
  })
  const onRefusal = (context: KoaContextWithOIDC, error: errors.OIDCProviderError): void => {
    context.state.failure = failureBehind(error)
    if (context.state.failure) return
    const detail = error.error_detail ?? error.error_description
    site.sparingLog.warn('token request refused', {
      reason: error.error,
      detail,
      client: context.oidc.client?.clientId,
    })
  }
  provider.on('grant.error', onRefusal).on('revocation.error', onRefusal)
  provider.use(guardRequests(site))
  return provider
}
