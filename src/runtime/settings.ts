import { resolve } from 'node:path'
import { LintelError } from '../store/errors.js'

/** How one deployment differs from another. Each comes from the environment unless it is given. */
export interface Settings {
  port: number
  host: string
  /** Null for the embedded database. */
  databaseUrl: string | null
  dataDir: string
  /** Why no embedded database may be created, or null if one may. It follows from the others, and cannot be given. */
  noNewDatabase: string | null
  /** An origin, and perhaps a path. Null for the address that the server listens on. */
  publicUrl: string | null
  allowedOrigins: string[]
  trustedProxies: string[]
  logLevel: string
  /** Null for no metrics. */
  metricsPort: number | null
  metricsHost: string
  auditDays: number
  /** Whoever shows it at /fixtures gets test accounts. Null for no such route. */
  fixturesToken: string | null
  /** A page of the operator's app that sends its signed-in user on to a sign-in link. */
  signInUrl: string | null
  /** The OpenID Connect provider that people sign in with. */
  oidcIssuer: string | null
  oidcClientId: string | null
  oidcClientSecret: string | null
  oidcScopes: string[]
  /** Whether the built-in authorization server says that it takes client metadata documents. */
  oauthClientDocuments: boolean
  /** An outside authorization server, in place of the built-in one. */
  oauthIssuer: string | null
  /** One, or several with commas between them. Null for the MCP endpoint's public URL. */
  oauthAudience: string | null
  /** Null for the one that the issuer's metadata names. */
  oauthJwksUrl: string | null
  /** What the issuer puts before the name of each of the spec's scopes. */
  oauthScopePrefix: string | null
  /** The claims that hold a token's scopes, with commas between them. Null for `scope` or `scp`. */
  oauthScopeClaim: string | null
  /** For a token that holds none of the spec's scopes. */
  oauthDefaultScopes: string[]
  /** What clients are told to ask the issuer for. Empty for the spec's scopes. */
  oauthRequestScopes: string[]
  /** The claim, of either issuer, that holds an account's `externalId`. */
  accountClaim: string
  /** Null for `sub`, unless that names the account. */
  userClaim: string | null
}

/** One that is left out or undefined comes from the environment. */
export type Options<Of> = { [Name in keyof Of]?: Of[Name] | undefined }

export const LOOPBACK_NAMES = ['localhost', '127.0.0.1', '[::1]']
const SHORTEST_FIXTURES_TOKEN = 32
const LOG_LEVELS = ['silent', 'error', 'warn', 'info', 'debug']

export function textOf(name: string): string | null {
  return process.env[name]?.trim() || null
}

function listOf(name: string): string[] {
  return (
    textOf(name)
      ?.split(/[\s,]+/)
      .filter(Boolean) ?? []
  )
}

export function badSetting(name: string, value: string, expected: string): LintelError {
  return new LintelError('setup', `${name} has ${JSON.stringify(value)}, but must be ${expected}.`)
}

function numberOf(name: string, least: number, most: number): number | null {
  const text = textOf(name)
  if (text === null) return null
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text)
  throw badSetting(name, text, `a whole number from ${least} to ${most}`)
}

function switchOf(name: string): boolean | null {
  const text = textOf(name)
  if (text === null) return null
  if (/^(true|on|yes|1)$/i.test(text)) return true
  if (/^(false|off|no|0)$/i.test(text)) return false
  throw badSetting(name, text, 'true or false')
}

function originOf(name: string, text: string): string {
  const url = URL.parse(text)
  // The endpoint's own URL is a natural thing to paste.
  if (url?.host && /^(\/mcp)?\/?$/.test(url.pathname) && !url.search) return `${url.protocol}//${url.host}`
  throw badSetting(name, text, 'an origin with no path, such as https://mcp.example.com')
}

/** A path that ends in /mcp names the endpoint. The rest goes into routes and cookies, so it is kept plain. */
function publicUrlOf(text: string): string {
  const url = URL.parse(text)
  const path = url?.pathname.replace(/(\/mcp)?\/?$/, '') ?? ''
  const isPlain = url && /^https?:$/.test(url.protocol) && !url.search && /^(\/[\w.~-]+)*$/.test(path)
  if (isPlain) return url.origin + path
  const expected =
    'a URL such as https://mcp.example.com or https://example.com/agents, with letters, digits and . _ ~ - in its path'
  throw badSetting('LINTEL_PUBLIC_URL', text, expected)
}

/** Keys and codes come from these addresses, so plain HTTP is for this machine alone. */
export function isSecureUrl(text: string): boolean {
  const url = URL.parse(text)
  const isLocal = url?.protocol === 'http:' && LOOPBACK_NAMES.includes(url.hostname)
  return isLocal || url?.protocol === 'https:'
}

function assertSignInSettings(settings: Settings): void {
  const urls = {
    LINTEL_SIGN_IN_URL: settings.signInUrl,
    LINTEL_OIDC_ISSUER: settings.oidcIssuer,
    LINTEL_OAUTH_ISSUER: settings.oauthIssuer,
    LINTEL_OAUTH_JWKS_URL: settings.oauthJwksUrl,
  }
  for (const [name, url] of Object.entries(urls)) {
    if (url !== null && !isSecureUrl(url)) throw badSetting(name, url, 'an https URL (or http on localhost)')
  }
  const needs: [string, string | null | undefined, string, string | null][] = [
    ['LINTEL_OIDC_ISSUER', settings.oidcIssuer, 'LINTEL_OIDC_CLIENT_ID', settings.oidcClientId],
    ['LINTEL_OIDC_CLIENT_ID', settings.oidcClientId, 'LINTEL_OIDC_ISSUER', settings.oidcIssuer],
    ['LINTEL_OIDC_CLIENT_SECRET', settings.oidcClientSecret, 'LINTEL_OIDC_ISSUER', settings.oidcIssuer],
    ['LINTEL_OAUTH_AUDIENCE', settings.oauthAudience, 'LINTEL_OAUTH_ISSUER', settings.oauthIssuer],
    ['LINTEL_OAUTH_JWKS_URL', settings.oauthJwksUrl, 'LINTEL_OAUTH_ISSUER', settings.oauthIssuer],
    ['LINTEL_OAUTH_SCOPE_PREFIX', settings.oauthScopePrefix, 'LINTEL_OAUTH_ISSUER', settings.oauthIssuer],
    ['LINTEL_OAUTH_SCOPE_CLAIM', settings.oauthScopeClaim, 'LINTEL_OAUTH_ISSUER', settings.oauthIssuer],
    ['LINTEL_OAUTH_DEFAULT_SCOPES', settings.oauthDefaultScopes[0], 'LINTEL_OAUTH_ISSUER', settings.oauthIssuer],
    ['LINTEL_OAUTH_REQUEST_SCOPES', settings.oauthRequestScopes[0], 'LINTEL_OAUTH_ISSUER', settings.oauthIssuer],
  ]
  for (const [name, value, neededName, needed] of needs) {
    if (value && !needed) throw new LintelError('setup', `${name} is set, so ${neededName} must be too.`)
  }
}

/** The value is a secret, so the error does not repeat it. */
function assertFixturesToken({ fixturesToken: token }: Settings): void {
  if (token === null || (token.length >= SHORTEST_FIXTURES_TOKEN && /^[!-~]+$/.test(token))) return
  throw new LintelError(
    'setup',
    `LINTEL_FIXTURES_TOKEN must have ${SHORTEST_FIXTURES_TOKEN} or more ASCII characters, and no spaces. ` +
      '"openssl rand -hex 32" makes one.',
  )
}

function isLoopback(origin: string): boolean {
  const { hostname } = new URL(origin)
  return LOOPBACK_NAMES.includes(hostname) || /^127(\.\d+){3}$|\.localhost$/.test(hostname)
}

function signOfDeployment(publicUrl: string | null): string | null {
  if (textOf('NODE_ENV')?.toLowerCase() === 'production') return 'NODE_ENV is production'
  return publicUrl && !isLoopback(publicUrl) ? `the public URL is ${publicUrl}` : null
}

/** A misspelt option would be taken for one that was left out, and so could choose another database. */
function checkedOptions(given: Options<Settings>, defaults: Settings): Partial<Settings> {
  for (const [name, value] of Object.entries(given)) {
    if (!Object.hasOwn(defaults, name)) {
      const meant = Object.keys(defaults).find((known) => known.toLowerCase() === name.toLowerCase())
      const advice = meant
        ? `Did you mean ${meant}?`
        : 'The options are the settings in camel case, such as databaseUrl.'
      throw new LintelError('setup', `There is no option ${JSON.stringify(name)}. ${advice}`)
    }
    const isList = Array.isArray(value) && value.every((item) => typeof item === 'string')
    if (value !== undefined && !isList && Array.isArray(defaults[name as keyof Settings])) {
      throw new LintelError('setup', `The option ${name} must be an array of strings.`)
    }
  }
  return Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined))
}

function fromEnvironment(): Settings {
  return {
    port: numberOf('PORT', 0, 65535) ?? 3000,
    host: textOf('HOST') ?? '127.0.0.1',
    databaseUrl: textOf('DATABASE_URL'),
    dataDir: textOf('LINTEL_DATA_DIR') ?? '.lintel',
    noNewDatabase: null,
    publicUrl: textOf('LINTEL_PUBLIC_URL'),
    allowedOrigins: listOf('LINTEL_ALLOWED_ORIGINS'),
    trustedProxies: listOf('LINTEL_TRUSTED_PROXIES'),
    logLevel: textOf('LINTEL_LOG_LEVEL') ?? 'info',
    metricsPort: numberOf('LINTEL_METRICS_PORT', 0, 65535),
    metricsHost: textOf('LINTEL_METRICS_HOST') ?? '127.0.0.1',
    auditDays: numberOf('LINTEL_AUDIT_DAYS', 1, 36500) ?? 90,
    fixturesToken: textOf('LINTEL_FIXTURES_TOKEN'),
    signInUrl: textOf('LINTEL_SIGN_IN_URL'),
    oidcIssuer: textOf('LINTEL_OIDC_ISSUER'),
    oidcClientId: textOf('LINTEL_OIDC_CLIENT_ID'),
    oidcClientSecret: textOf('LINTEL_OIDC_CLIENT_SECRET'),
    oidcScopes: listOf('LINTEL_OIDC_SCOPES'),
    oauthClientDocuments: switchOf('LINTEL_OAUTH_CLIENT_DOCUMENTS') ?? true,
    oauthIssuer: textOf('LINTEL_OAUTH_ISSUER'),
    oauthAudience: textOf('LINTEL_OAUTH_AUDIENCE'),
    oauthJwksUrl: textOf('LINTEL_OAUTH_JWKS_URL'),
    oauthScopePrefix: textOf('LINTEL_OAUTH_SCOPE_PREFIX'),
    oauthScopeClaim: textOf('LINTEL_OAUTH_SCOPE_CLAIM'),
    oauthDefaultScopes: listOf('LINTEL_OAUTH_DEFAULT_SCOPES'),
    oauthRequestScopes: listOf('LINTEL_OAUTH_REQUEST_SCOPES'),
    accountClaim: textOf('LINTEL_ACCOUNT_CLAIM') ?? 'sub',
    userClaim: textOf('LINTEL_USER_CLAIM'),
  }
}

export function readSettings(given: Options<Settings> = {}): Settings {
  const defaults = fromEnvironment()
  const settings = { ...defaults, ...checkedOptions(given, defaults) }
  if (!LOG_LEVELS.includes(settings.logLevel)) {
    throw badSetting('LINTEL_LOG_LEVEL', settings.logLevel, `one of ${LOG_LEVELS.join(', ')}`)
  }
  assertSignInSettings(settings)
  assertFixturesToken(settings)
  const publicUrl = settings.publicUrl && publicUrlOf(settings.publicUrl)
  return {
    ...settings,
    dataDir: resolve(settings.dataDir),
    noNewDatabase: given.dataDir || textOf('LINTEL_DATA_DIR') ? null : signOfDeployment(publicUrl),
    publicUrl,
    allowedOrigins: settings.allowedOrigins.map((origin) => originOf('LINTEL_ALLOWED_ORIGINS', origin)),
  }
}

/** Where a server with no public URL is reached from its own machine. */
export function localUrl(host: string, port: number): string {
  const name = host === '0.0.0.0' || host === '::' ? '127.0.0.1' : host
  return new URL(`http://${name.includes(':') ? `[${name}]` : name}:${port}`).origin
}
