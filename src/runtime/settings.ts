import { resolve } from 'node:path'
import { LintelError } from '../store/errors.js'

/** How one deployment differs from another. Each comes from the environment unless it is given. */
export interface Settings {
  port: number
  host: string
  /** Null for the embedded database. */
  databaseUrl: string | null
  dataDir: string
  /** An origin. Null for the address that the server listens on. */
  publicUrl: string | null
  allowedOrigins: string[]
  trustedProxies: string[]
  logLevel: string
  /** Null for no metrics. */
  metricsPort: number | null
  metricsHost: string
  auditDays: number
}

const LOG_LEVELS = ['silent', 'error', 'warn', 'info', 'debug']

export function textOf(name: string): string | null {
  return process.env[name]?.trim() || null
}

export function listOf(name: string): string[] {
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

function originOf(name: string, text: string): string {
  const url = URL.parse(text)
  // The endpoint's own URL is a natural thing to paste.
  if (url?.host && /^(\/mcp)?\/?$/.test(url.pathname) && !url.search) return `${url.protocol}//${url.host}`
  throw badSetting(name, text, 'an origin with no path, such as https://mcp.example.com')
}

export function readSettings(given: Partial<Settings> = {}): Settings {
  const settings: Settings = {
    port: numberOf('PORT', 0, 65535) ?? 3000,
    host: textOf('HOST') ?? '127.0.0.1',
    databaseUrl: textOf('DATABASE_URL'),
    dataDir: textOf('LINTEL_DATA_DIR') ?? '.lintel',
    publicUrl: textOf('LINTEL_PUBLIC_URL'),
    allowedOrigins: listOf('LINTEL_ALLOWED_ORIGINS'),
    trustedProxies: listOf('LINTEL_TRUSTED_PROXIES'),
    logLevel: textOf('LINTEL_LOG_LEVEL') ?? 'info',
    metricsPort: numberOf('LINTEL_METRICS_PORT', 0, 65535),
    metricsHost: textOf('LINTEL_METRICS_HOST') ?? '127.0.0.1',
    auditDays: numberOf('LINTEL_AUDIT_DAYS', 1, 36500) ?? 90,
    ...Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined)),
  }
  if (!LOG_LEVELS.includes(settings.logLevel)) {
    throw badSetting('LINTEL_LOG_LEVEL', settings.logLevel, `one of ${LOG_LEVELS.join(', ')}`)
  }
  return {
    ...settings,
    dataDir: resolve(settings.dataDir),
    publicUrl: settings.publicUrl && originOf('LINTEL_PUBLIC_URL', settings.publicUrl),
    allowedOrigins: settings.allowedOrigins.map((origin) => originOf('LINTEL_ALLOWED_ORIGINS', origin)),
  }
}

/** Where a server with no public URL is reached from its own machine. */
export function localUrl(host: string, port: number): string {
  const name = host === '0.0.0.0' || host === '::' ? '127.0.0.1' : host
  return new URL(`http://${name.includes(':') ? `[${name}]` : name}:${port}`).origin
}
