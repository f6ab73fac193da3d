import { SIGN_IN_PATH } from '../store/sign-ins.js'

export const PATHS = {
  docs: '/docs',
  keys: '/settings/keys',
  signIn: SIGN_IN_PATH,
  signOut: '/settings/sign-out',
  provider: '/settings/oidc',
  providerCallback: '/settings/oidc/callback',
  consent: '/oauth/consent',
} as const
