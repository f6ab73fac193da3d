import { basePathOf } from '../runtime/http/origins.js'
import { SIGN_IN_PATH } from '../store/sign-ins.js'

/** What follows the public URL. A link or a redirect takes its path from `Paths`. */
export const ROUTES = {
  docs: '/docs',
  contract: '/.well-known/lintel-contract.json',
  openapi: '/.well-known/openapi.json',
  keys: '/settings/keys',
  signIn: SIGN_IN_PATH,
  signOut: '/settings/sign-out',
  provider: '/settings/oidc',
  providerCallback: '/settings/oidc/callback',
  consent: '/oauth/consent',
} as const

/** Each route's whole path, and as `base` the public URL's own. */
export type Paths = Record<keyof typeof ROUTES | 'base', string>

export function pathsUnder(publicUrl: string): Paths {
  const base = basePathOf(publicUrl)
  const routes = Object.entries(ROUTES).map(([name, route]) => [name, base + route])
  return { base, ...Object.fromEntries(routes) }
}

/** `afresh` has the provider ask who this is, even if it remembers. `request` is an app's, which goes on afterwards. */
export function providerPath(paths: Paths, { afresh, request }: { afresh: boolean; request?: string }): string {
  const query = [afresh && 'afresh', request && `request=${request}`].filter(Boolean).join('&')
  return query ? `${paths.provider}?${query}` : paths.provider
}
