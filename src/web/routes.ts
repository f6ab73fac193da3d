import type { H3 } from 'h3'
import { RESOURCE_METADATA_PATH } from '../runtime/admission/challenge.js'
import type { Runtime } from '../runtime/runtime.js'
import { ANY_PAGE } from './oauth/cors.js'
import { resourceMetadata, serverMetadata } from './oauth/metadata.js'

export function mountWeb(app: H3, runtime: Runtime): void {
  if (!runtime.definition.http.oauth) return
  const publish = (path: string, document: object): void => {
    app.get(path, () => Response.json(document, { headers: ANY_PAGE }))
    app.options(path, () => new Response(null, { status: 204, headers: ANY_PAGE }))
  }
  publish(RESOURCE_METADATA_PATH, resourceMetadata(runtime))
  publish('/.well-known/oauth-protected-resource', resourceMetadata(runtime))
  if (!runtime.settings.oauthIssuer) publish('/.well-known/oauth-authorization-server', serverMetadata(runtime))
}
