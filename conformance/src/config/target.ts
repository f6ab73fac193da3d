import { listOf } from '../json.js'
import type { Secrets } from '../secrets.js'
import type { Command } from './hooks.js'
import { millisecondsOf } from './units.js'

export const DEAD_ROLES = ['revoked', 'expired', 'unverified'] as const
const CREDIT_ROLES = ['dailyCapped', 'lowDaily', 'noCredits', 'trialEnded', 'lowCredits'] as const
/** Each is of accounts of its own, which are there to show one number of the contract. */
const SHOWING_ROLES = ['spender', 'defaultDaily', 'allowanceOnly'] as const
export const ROLES = [
  'primary',
  'other',
  'byPlan',
  'newcomer',
  'scoped',
  ...CREDIT_ROLES,
  ...SHOWING_ROLES,
  ...DEAD_ROLES,
] as const
const OF_PRIMARY_ACCOUNT: Role[] = ['scoped', 'dailyCapped', 'lowDaily']

export type Role = (typeof ROLES)[number]
export type Id = string | number

export interface Key {
  /** Empty for the caller of a server that takes no keys. */
  token: string
  label: string
  /** The account that it is paced as. A dead key has none. */
  account?: string
  plan?: string
  user?: string
  scopes?: string[]
  dailyLimit?: number
  /** Of a spender, the limit on credits that its account is there to reach. */
  limit?: string
}

/** Makes keys as customers would, in accounts that have none. */
export interface KeyMaker {
  accounts: { id: string; plan?: string }[]
  /** The key's id, or undefined when a limit on keys refuses it. */
  make(account: string, user: string): Promise<string | undefined>
  revoke(id: string): Promise<void>
}

type WrittenKey = string | Omit<Key, 'label' | 'account'>

export interface TargetFile {
  url?: string | string[]
  contract?: string
  auth?: 'none' | { header: string }
  headers?: Record<string, string>
  plan?: string
  timeout?: string
  allow?: { writes?: boolean | string[]; spend?: number; exhaust?: string[]; links?: string[] }
  keys?: Partial<Record<Role, WrittenKey | WrittenKey[]>>
  ids?: Record<string, { own?: Id; other?: Id; absent?: Id }>
  hooks?: {
    setup?: string
    teardown?: Command
    outage?: { start: string; stop: string }
    revoke?: { token: string; command: Command; within?: string }
  }
}

export interface Target extends Required<Pick<TargetFile, 'headers' | 'allow' | 'ids' | 'hooks'>> {
  url: string
  urls: string[]
  /** The user gave a URL and no file, so it may lack its path or redirect. */
  isFromUrl?: boolean
  /** Its keys are a set of fixtures from the server, and go when the run ends. */
  isBorrowed?: boolean
  keyMaker?: KeyMaker
  /** What the report should say of how it came about. */
  notes?: string[]
  contractFile?: string
  /** Left out, keys are bearer tokens. */
  keyHeader?: string
  timeoutMs: number
  keys: Record<Role, Key[]>
  /** The first primary key. */
  key: Key
}

const SECRET_PARAMETER = /key|token|secret|auth|password/i

export function targetOf(file: TargetFile, secrets: Secrets, traits: Pick<Target, 'isBorrowed'> = {}): Target {
  const keys = Object.fromEntries(ROLES.map((role) => [role, keysOf(file, role)])) as Target['keys']
  if (file.auth === 'none') keys.primary = [{ token: '', label: 'anonymous', account: 'primary', plan: file.plan }]
  const { ids = {}, hooks = {} } = file
  const links = file.allow?.links?.map((link) => URL.parse(link)?.origin ?? link)
  const allow = { ...file.allow, ...(links && { links }) }
  const key = keys.primary[0] as Key
  // A header that holds the primary key is where keys go, and must not go with the requests that test their absence.
  const carrier = Object.entries(file.headers ?? {}).find(([, value]) => value === key?.token)?.[0]
  const headers = Object.fromEntries(Object.entries(file.headers ?? {}).filter(([name]) => name !== carrier))
  const keyHeader = typeof file.auth === 'object' ? file.auth.header : carrier
  const urls = listOf(file.url)
  const timeoutMs = millisecondsOf(file.timeout ?? '30s')
  const target = {
    url: urls[0] as string,
    urls,
    keyHeader,
    timeoutMs,
    headers,
    allow,
    ids,
    hooks,
    keys,
    key,
    ...traits,
  }
  hideSecrets(target, secrets)
  return { ...target, contractFile: file.contract }
}

function hideSecrets({ keys, hooks, headers, urls, isBorrowed }: Target, secrets: Secrets): void {
  // Nobody can look up what the server lent, so no command that needs it is offered.
  const whereToFind = (place: string): string | undefined => (isBorrowed ? undefined : place)
  for (const { token, label } of Object.values(keys).flat()) {
    secrets.add(token, `key-${label}`, whereToFind(`the ${label} key`))
  }
  if (hooks.revoke) secrets.add(hooks.revoke.token, 'key-to-revoke')
  for (const [name, value] of Object.entries(headers)) {
    if (value.length > 5) secrets.add(value, name, whereToFind(`the target's header ${name}`))
  }
  for (const [name, value] of urls.flatMap((url) => [...(URL.parse(url)?.searchParams ?? [])])) {
    if (SECRET_PARAMETER.test(name) && value.length > 5) secrets.add(value, name, `the URL's ${name}`)
  }
}

function keysOf(file: TargetFile, role: Role): Key[] {
  const spelledOut = (key: WrittenKey): Exclude<WrittenKey, string> => (typeof key === 'string' ? { token: key } : key)
  const accountRole = OF_PRIMARY_ACCOUNT.includes(role) ? 'primary' : role
  const accountPlan = listOf(file.keys?.[accountRole]).map(spelledOut)[0]?.plan
  return listOf(file.keys?.[role]).map((written, index, all) => {
    const key = spelledOut(written)
    const label = all.length > 1 ? `${role}-${index + 1}` : role
    if (DEAD_ROLES.some((dead) => dead === role)) return { token: key.token, label }
    // A plan belongs to an account, so keys of two plans are of two accounts.
    const plan = key.plan ?? file.plan ?? accountPlan
    return { ...key, label, plan, account: `${accountRole}/${plan}${key.limit ? `/${key.limit}` : ''}` }
  })
}

export function takesKeys({ key }: Target): boolean {
  return key.token !== ''
}

/** It is from a URL, and has no keys but those of the environment. */
export function isBare({ isFromUrl, isBorrowed }: Target): boolean {
  return Boolean(isFromUrl && !isBorrowed)
}

/** Its keys were made for this run, so nothing else has used them or is using them. */
export function hasFreshKeys({ hooks, isBorrowed }: Target): boolean {
  return Boolean(isBorrowed || hooks.setup)
}

/** In Authorization, a key that names no scheme of its own is a bearer token. */
export function isBearer({ keyHeader = 'authorization', key }: Target): boolean {
  return keyHeader.toLowerCase() === 'authorization' && !key.token.includes(' ')
}

export function credentialOf(target: Target, key: Key | undefined): Record<string, string> {
  if (!key?.token) return {}
  const header = target.keyHeader?.toLowerCase() ?? 'authorization'
  return { [header]: isBearer(target) ? `Bearer ${key.token}` : key.token }
}
