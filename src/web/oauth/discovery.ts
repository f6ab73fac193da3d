import type { H3Event } from 'h3'
import { RESOURCE_METADATA_PATH } from '../../runtime/auth/challenge.js'
import { publicUrlCalled } from '../../runtime/http/origins.js'
import { incomingOf, type Router } from '../../runtime/http/router.js'
import type { Site } from '../site.js'
import { ANY_PAGE, preflight } from './cors.js'
import { KEY_SET_PATH, resourceMetadata, serverMetadata, serverMetadataAsOpenId } from './metadata.js'

const OF_RESOURCE = '/.well-known/oauth-protected-resource'
const OF_SERVER = '/.well-known/oauth-authorization-server'

/** Each document lies under the public URL, and where its RFC puts it. Without a path, those are one place. */
export function publishMetadata(router: Router, site: Pick<Site, 'definition' | 'settings' | 'publicUrl'>): void {
  const { basePath } = router
  const publish = (paths: string[], documentFor: (called: string) => object): void => {
    const serve = (event: H3Event): Response => {
      const called = publicUrlCalled(site.publicUrl, incomingOf(event).headers.host)
      return Response.json(documentFor(called), { headers: ANY_PAGE })
    }
    for (const path of new Set(paths)) {
      router.atOrigin('GET', path, serve)
      router.atOrigin('OPTIONS', path, preflight)
    }
  }
  const ofResource = [basePath + RESOURCE_METADATA_PATH, basePath + OF_RESOURCE, `${OF_RESOURCE}${basePath}/mcp`]
  publish(ofResource, (called) => resourceMetadata(site, called))
  if (site.settings.oauthIssuer) return

  publish([basePath + OF_SERVER, OF_SERVER + basePath], () => serverMetadata(site))
  if (!basePath) return
  // For a host that hands on nothing but what lies under the path.
  publish([`${basePath}/.well-known/openid-configuration`], () => serverMetadataAsOpenId(site))
  publish([basePath + KEY_SET_PATH], () => ({ keys: [] }))
}
