import type { Definition } from '../../definition/definition.js'
import { fill } from '../../definition/fill.js'
import type { Denial } from '../../store/denials.js'
import type { Identity } from '../../store/identify.js'
import { publicUrlCalled } from '../http/origins.js'
import type { Reply } from '../http/reply.js'
import { Refusal } from '../refusal.js'

export const RESOURCE_METADATA_PATH = '/.well-known/oauth-protected-resource/mcp'

/** The 401s and 403s of RFC 6750, with the pointer to OAuth that RFC 9728 adds. */
export class Challenges {
  readonly noCredential: Refusal
  private readonly invalidToken: Record<string, string>

  constructor(
    private readonly definition: Definition,
    private readonly publicUrl: string,
    /** An outside issuer may know the spec's scopes by other names. */
    private readonly scopesToRequest = (scopes: string[]): string[] => scopes,
  ) {
    this.noCredential = new Refusal('unauthorized', { headers: this.header({}), reason: 'missing' })
    this.invalidToken = this.header({ error: 'invalid_token' })
  }

  /** The answer is the same for every dead credential, so that none can be told from another. */
  deadCredential({ reason, caller }: Denial): Refusal {
    return new Refusal('unauthorized', { headers: this.invalidToken, reason, caller })
  }

  /** Some clients open with a GET, and find the sign-in by its challenge. */
  wrongMethod(needsNoSignIn: boolean): Refusal {
    const challenge = needsNoSignIn ? {} : this.noCredential.details.headers
    return new Refusal('method_not_allowed', { headers: { allow: 'POST', ...challenge } })
  }

  /** Names the scopes already held as well: a 1.x client that steps up asks only for those named. */
  missingScope(tool: { name: string }, missing: string[], { scopes: held, isApp }: Identity): Refusal {
    const { phrases } = this.definition
    const kind = isApp ? 'app' : 'key'
    const remedy = fill(phrases[`remedy.${kind}`], { settings: `${this.publicUrl}/settings` })
    const values = { scope: missing.join(', '), tool: tool.name, holder: phrases[`holder.${kind}`] as string, remedy }
    const declared = held.filter((scope) => Object.hasOwn(this.definition.scopes, scope))
    const headers = this.header({
      error: 'insufficient_scope',
      scope: this.scopesToRequest([...new Set([...missing, ...declared])]).join(' '),
      error_description: new Refusal('insufficient_scope', { values }).sentence(this.definition),
    })
    return new Refusal('insufficient_scope', { values, headers })
  }

  /** Points a reply's challenge, if it has one, to the metadata under the name that the client called. */
  readdress({ headers }: Reply, host: string | undefined): void {
    const challenge = headers['www-authenticate']
    if (challenge === undefined) return
    const called = publicUrlCalled(this.publicUrl, host) + RESOURCE_METADATA_PATH
    headers['www-authenticate'] = challenge.replace(this.publicUrl + RESOURCE_METADATA_PATH, called)
  }

  private header(parameters: Record<string, string>): Record<string, string> {
    const metadata = this.definition.http.oauth ? { resource_metadata: this.publicUrl + RESOURCE_METADATA_PATH } : {}
    // RFC 6750 section 3 allows printable ASCII without quotes or backslashes.
    const pairs = Object.entries({ ...parameters, ...metadata }).map(
      ([name, value]) => `${name}="${value.replace(/[^ !#-[\]-~]+/g, ' ')}"`,
    )
    return { 'www-authenticate': `Bearer ${pairs.join(', ')}`.trim() }
  }
}
