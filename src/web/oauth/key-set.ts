import { createRemoteJWKSet, errors, type JWTVerifyGetKey } from 'jose'
import { isSecureUrl, type Settings } from '../../runtime/settings.js'
import { LintelError } from '../../store/errors.js'

const TIMEOUT_MS = 5000
/** An unknown key id has the set fetched again at once, but forged ones must not flood the issuer. */
const RELOADS = { most: 3, withinMs: 10_000 }

/** Refused as an outage, not as a dead token: a 401 would send every client off to sign in again. */
function unreachable(cause: unknown): never {
  const reason = (cause as Error).message
  throw new LintelError('unavailable', `The keys of LINTEL_OAUTH_ISSUER cannot be read (${reason}).`, { cause })
}

async function discoverKeySet(issuer: string): Promise<string> {
  const { origin, pathname } = new URL(issuer)
  const path = pathname.replace(/\/$/, '')
  for (const place of [`${path}/.well-known/openid-configuration`, `/.well-known/oauth-authorization-server${path}`]) {
    const response = await fetch(origin + place, { signal: AbortSignal.timeout(TIMEOUT_MS) })
    const metadata = (await response.json().catch(() => null)) as { issuer?: string; jwks_uri?: string } | null
    if (!response.ok || !metadata?.jwks_uri) continue
    if (metadata.issuer !== issuer) throw new Error(`it calls itself ${metadata.issuer}, which the setting must equal`)
    if (isSecureUrl(metadata.jwks_uri)) return metadata.jwks_uri
  }
  throw new Error('its metadata names no https jwks_uri; set LINTEL_OAUTH_JWKS_URL')
}

/** The outside issuer's keys. They are fetched again after ten minutes, or for an unknown key id. */
export async function loadKeySet(settings: Settings): Promise<JWTVerifyGetKey> {
  const url = settings.oauthJwksUrl ?? (await discoverKeySet(settings.oauthIssuer as string).catch(unreachable))
  const keys = createRemoteJWKSet(new URL(url), {
    timeoutDuration: TIMEOUT_MS,
    cooldownDuration: Number.MAX_SAFE_INTEGER,
  })
  const load = (): Promise<void> => keys.reload().catch(unreachable)
  let reloads: { at: number; done: Promise<void> }[] = []

  /** Past the allowance, the last attempt's outcome stands. */
  function reload(): Promise<void> | undefined {
    reloads = reloads.filter(({ at }) => at > Date.now() - RELOADS.withinMs)
    if (reloads.length < RELOADS.most) reloads.push({ at: Date.now(), done: load() })
    return reloads.at(-1)?.done
  }

  return async (header, token) => {
    if (!keys.fresh) await load()
    try {
      return await keys(header, token)
    } catch (error) {
      if (!(error instanceof errors.JWKSNoMatchingKey)) throw error
      await reload()
      return keys(header, token)
    }
  }
}
