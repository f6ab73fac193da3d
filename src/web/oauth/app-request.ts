import { getCookie } from 'h3'
import type Provider from 'oidc-provider'
import { type Client, errors, type Interaction } from 'oidc-provider'
import { Problem } from '../pages/problem.js'
import type { Visit } from '../visit.js'
import type { Allowed } from './answers.js'
import { nameOf, publisherOf } from './clients.js'
import { requestCookieOf } from './provider.js'

type Parameters = Record<'client_id' | 'redirect_uri' | 'scope' | 'code_challenge', string> & {
  state?: string
  resource: string | string[]
}

export function noLongerOpen(): Problem {
  const advice = 'It has expired, was answered already, or began in another browser. Start again from the app.'
  return new Problem(400, "The app's request is no longer open", advice)
}

/** A client's metadata document may be gone or changed since the request began. */
function unlessRefused(error: unknown): undefined {
  if (!(error instanceof errors.OIDCProviderError)) throw error
}

/**
 * A request that the provider has checked and handed to the consent page. It is answered from here, because the
 * provider's own way back to the app works once, and a second click makes the browser drop that one answer.
 */
export class AppRequest {
  readonly name: string
  /** The host of the app's metadata document, if it has one. */
  readonly publisher: string | undefined
  readonly redirectUri: string
  readonly scopes: string[]
  private readonly params: Parameters

  private constructor(
    private readonly provider: Provider,
    readonly interaction: Interaction,
    readonly client: Client,
    declared: object,
  ) {
    this.params = interaction.params as Parameters
    this.name = nameOf(client)
    this.publisher = publisherOf(client)
    this.redirectUri = this.params.redirect_uri
    this.scopes = this.params.scope.split(' ').filter((scope) => Object.hasOwn(declared, scope))
  }

  static async of(visit: Visit, provider: Provider): Promise<AppRequest> {
    // Or someone could begin a request, have another person allow it, and collect the code.
    const beganHere = getCookie(visit.event, requestCookieOf(visit.site)) === visit.id
    const interaction = beganHere ? await provider.Interaction.find(visit.id) : undefined
    const client =
      interaction && (await provider.Client.find(String(interaction.params.client_id)).catch(unlessRefused))
    if (!interaction || !client) throw noLongerOpen()
    return new AppRequest(provider, interaction, client, visit.site.definition.scopes)
  }

  /** Resolves to the consent's id. */
  saveConsent(keyId: string, allowed: string[]): Promise<string> {
    const grant = new this.provider.Grant({ accountId: keyId, clientId: this.client.clientId })
    grant.addOIDCScope('offline_access')
    for (const resource of [this.params.resource].flat()) grant.addResourceScope(resource, allowed.join(' '))
    return grant.save()
  }

  async endConsent({ grantId }: Allowed): Promise<void> {
    await (await this.provider.Grant.find(grantId))?.destroy()
  }

  /**
   * With a new code each time: the app may get both, and a code that is used twice ends the consent.
   * Undefined if the consent has ended.
   */
  async callbackWithCode({ keyId, grantId, scopes }: Allowed): Promise<string | undefined> {
    const authorization = new this.provider.AuthorizationCode({
      accountId: keyId,
      client: this.client,
      grantId,
      gty: 'authorization_code',
      codeChallenge: this.params.code_challenge,
      codeChallengeMethod: 'S256',
      redirectUri: this.redirectUri,
      resource: this.params.resource,
      scope: ['offline_access', ...scopes].join(' '),
    })
    const code = await authorization.save().catch(unlessRefused)
    return code && this.callback({ code })
  }

  callbackWithDenial(): string {
    return this.callback({ error: 'access_denied', error_description: 'the user did not allow it' })
  }

  /** RFC 6749 section 4.1.2, with the issuer of RFC 9207. */
  private callback(answer: Record<string, string>): string {
    const url = new URL(this.redirectUri)
    for (const [name, value] of Object.entries({ ...answer, state: this.params.state, iss: this.provider.issuer })) {
      if (value !== undefined) url.searchParams.set(name, value)
    }
    return url.href
  }
}
