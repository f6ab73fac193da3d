import { hash, randomUUID } from 'node:crypto'
import { hiddenIn } from './visitor.js'

/** A list is a repeated parameter, and undefined is left out. */
function encoded(parameters) {
  const pairs = Object.entries(parameters).flatMap(([name, value]) => [value ?? []].flat().map((one) => [name, one]))
  return new URLSearchParams(pairs)
}

/** An OAuth app that speaks the protocol by hand. */
export class App {
  constructor(send, origin, registration) {
    Object.assign(this, { send, origin, registration })
  }

  static async register(send, origin, metadata = {}) {
    const body = JSON.stringify({
      client_name: 'Test app',
      redirect_uris: ['https://app.example/callback'],
      token_endpoint_auth_method: 'none',
      ...metadata,
    })
    const headers = { 'content-type': 'application/json' }
    const response = await send(`${origin}/oauth/register`, { method: 'POST', headers, body })
    return Object.assign(new App(send, origin, await response.json()), { response })
  }

  authorizationUrl(parameters = {}) {
    this.verifier = randomUUID() + randomUUID()
    const all = {
      client_id: this.registration.client_id,
      redirect_uri: this.registration.redirect_uris[0],
      response_type: 'code',
      state: 'state-1',
      code_challenge: hash('sha256', this.verifier, 'base64url'),
      code_challenge_method: 'S256',
      ...parameters,
    }
    this.redirectUri = all.redirect_uri
    return `${this.origin}/oauth/authorize?${encoded(all)}`
  }

  async post(endpoint, fields) {
    const { client_id, client_secret } = this.registration
    const body = encoded({ client_id, client_secret, ...fields })
    const response = await this.send(`${this.origin}/oauth/${endpoint}`, { method: 'POST', body })
    const text = await response.text()
    return { status: response.status, headers: response.headers, ...(text && JSON.parse(text)) }
  }

  redeem(code, fields) {
    const proof = { code_verifier: this.verifier, redirect_uri: this.redirectUri }
    return this.post('token', { grant_type: 'authorization_code', code, ...proof, ...fields })
  }

  refresh({ refresh_token }, fields) {
    return this.post('token', { grant_type: 'refresh_token', refresh_token, ...fields })
  }

  async code(visitor, { parameters, choices } = {}) {
    const page = await visitor.open(this.authorizationUrl(parameters))
    return (await allow(visitor, page, choices)).left.searchParams.get('code')
  }

  async connect(visitor, options) {
    return this.redeem(await this.code(visitor, options))
  }
}

/** Presses Allow, with the boxes and the limit as the page has them unless `choices` differ. */
export function allow(visitor, page, choices) {
  const scopes = [...page.html.matchAll(/name="scopes" value="([^"]+)" checked/g)].map(([, scope]) => scope)
  const dailyCredits = /name="dailyCredits"[^>]* value="(\d*)"/.exec(page.html)?.[1] ?? []
  return visitor.submit(page, page.url, { ...hiddenIn(page), decision: 'allow', scopes, dailyCredits, ...choices })
}

/** What the official clients need in order to sign in, kept in memory. */
export function sdkCredentials(redirectUrl) {
  const kept = {}
  const keep = (name) => (value) => {
    kept[name] = value
  }
  return {
    kept,
    redirectUrl,
    clientMetadata: {
      client_name: 'Official client',
      redirect_uris: [redirectUrl],
      token_endpoint_auth_method: 'none',
    },
    clientInformation: () => kept.client,
    saveClientInformation: keep('client'),
    tokens: () => kept.tokens,
    saveTokens: keep('tokens'),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: keep('verifier'),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: keep('discovery'),
    invalidateCredentials: (what) => void delete kept[what],
    redirectToAuthorization: keep('authorizationUrl'),
  }
}
