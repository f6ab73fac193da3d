import { SIGN_IN_PATH } from '../store/sign-ins.js'

export const PATHS = {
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

/** `afresh` has the provider ask who this is, even if it remembers. `request` is an app's, which goes on afterwards. */
export function providerPath({ afresh, request }: { afresh: boolean; request?: string }): string {
  const query = [afresh && 'afresh', request && `request=${request}`].filter(Boolean).join('&')
  return query ? `${PATHS.provider}?${query}` : PATHS.provider
}
