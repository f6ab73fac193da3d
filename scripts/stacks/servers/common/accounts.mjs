export const READ = 'notes:read'
export const WRITE = 'notes:write'

const YEAR_2100 = 4_102_444_800
const YEAR_2020 = 1_577_836_800

const KEYS = new Map([
  ['test-key-acme-full', { account: 'acme', scopes: [READ, WRITE], expiresAt: YEAR_2100 }],
  ['test-key-acme-read', { account: 'acme', scopes: [READ], expiresAt: YEAR_2100 }],
  ['test-key-acme-expired', { account: 'acme', scopes: [READ, WRITE], expiresAt: YEAR_2020 }],
  ['test-key-globex-full', { account: 'globex', scopes: [READ, WRITE], expiresAt: YEAR_2100 }],
])

/** For a stack that has no notion of expiry. */
export function liveKey(token) {
  const key = KEYS.get(token)
  return key && key.expiresAt > Date.now() / 1000 ? key : undefined
}

/** For the official SDKs' `requireBearerAuth`, which looks at the expiry itself. Each knows only its own errors. */
export const tokenVerifier = (invalidToken) => ({
  async verifyAccessToken(token) {
    const key = KEYS.get(token)
    if (!key) throw invalidToken('Unknown token')
    return { token, clientId: key.account, scopes: key.scopes, expiresAt: key.expiresAt }
  },
})
