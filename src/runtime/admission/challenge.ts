import type { Definition } from '../definition.js'
import { Refusal } from '../refusal.js'
import type { Tool } from '../tools.js'

export const RESOURCE_METADATA_PATH = '/.well-known/oauth-protected-resource/mcp'

/** The 401s and 403s of RFC 6750, with the pointer to OAuth that RFC 9728 adds. */
export class Challenges {
  readonly noCredential: Refusal
  /** The same for every dead credential, so that none can be told from another. */
  readonly deadCredential: Refusal

  constructor(
    private readonly definition: Definition,
    private readonly publicUrl: string,
  ) {
    this.noCredential = new Refusal('unauthorized', { headers: this.header({}) })
    this.deadCredential = new Refusal('unauthorized', { headers: this.header({ error: 'invalid_token' }) })
  }

  /** Names the scopes already held as well: a 1.x client that steps up asks only for those named. */
  missingScope(tool: Tool, missing: string[], held: readonly string[]): Refusal {
    const values = { scope: missing.join(', '), tool: tool.name }
    const declared = held.filter((scope) => Object.hasOwn(this.definition.scopes, scope))
    const headers = this.header({
      error: 'insufficient_scope',
      scope: [...new Set([...missing, ...declared])].join(' '),
      error_description: new Refusal('insufficient_scope', { values }).sentence(this.definition),
    })
    return new Refusal('insufficient_scope', { values, headers })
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
