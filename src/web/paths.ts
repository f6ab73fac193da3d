import { SIGN_IN_PATH } from '../store/sign-ins.js'

export const PATHS = {
  docs: '/docs',
  contract: '/.well-known/lintel-contract.json',
  openapi: '/.well-known/openapi.json',
  keys: '/settings/keys',
  signIn: SIGN_IN_PATH,
  signOut: '/settings/sign-out',
  provider: '/settings/oidc',
  /** Has the provider ask who this is, even if it remembers. */
  providerAfresh: '/settings/oidc?afresh',
  providerCallback: '/settings/oidc/callback',
  consent: '/oauth/consent',
} as const
