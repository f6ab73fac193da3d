import type { AuthorizationCode, KoaContextWithOIDC, Provider, RefreshToken } from 'oidc-provider'
import { withImplied } from '../../definition/scopes.js'
import type { Site } from '../site.js'
import { isOwnResource } from './resource.js'

type Parameters = Record<string, string | string[] | undefined>

const listed = (parameter: Parameters[string]): string[] => [parameter ?? []].flat()

/**
 * The provider refuses a refresh that names a scope too many, before it calls any hook of ours. So `scope` is taken
 * out as the parameters are made, and `fitTokenRequest` puts back what is left of it.
 */
export function withholdScopes({ OIDCContext }: Provider): void {
  Object.defineProperty(OIDCContext.prototype, 'params', {
    set(this: KoaContextWithOIDC['oidc'], params: Parameters) {
      if (this.route === 'token') params.scope = undefined
      Object.defineProperty(this, 'params', { value: params, writable: true, enumerable: true })
    },
  })
}

/** Restates a request to the token endpoint in the terms of the code or refresh token that it presents. */
export function fitTokenRequest(
  site: Pick<Site, 'definition' | 'publicUrl'>,
  { oidc }: KoaContextWithOIDC,
  source: AuthorizationCode | RefreshToken,
): void {
  const params = oidc.params as Parameters
  // The provider compares strings, and the consent is stored under the spelling that the app used then.
  if (listed(params.resource).every((indicator) => isOwnResource(site, indicator))) {
    params.resource = listed(source.resource)[0]
  }
  const wanted = listed((oidc.body as Parameters).scope).flatMap((scopes) => scopes.split(/\s+/))
  const held = withImplied(site.definition, [...source.scopes])
  const narrowed = Object.keys(site.definition.scopes).filter((scope) => wanted.includes(scope) && held.includes(scope))
  // The provider knows of no implied scopes. Its copy of the consent is not saved again.
  for (const resource of listed(source.resource)) oidc.entities.Grant?.addResourceScope(resource, narrowed.join(' '))
  // A token with no scope would be of no use, so an app that names none of its own keeps them all.
  params.scope = narrowed.join(' ') || undefined
}
