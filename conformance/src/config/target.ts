import { dirname, resolve } from 'node:path'
import { isObject, listOf, type Path, valueAt } from '../json.js'
import { readPackaged } from '../package-info.js'
import type { Secrets } from '../secrets.js'
import type { Contract } from './contract.js'
import { compileFormat, type Mistake, SetupError, Source } from './document.js'
import { type Environment, substitute } from './environment.js'
import type { Hooks } from './hooks.js'
import { millisecondsOf } from './units.js'

export const DEAD_ROLES = ['revoked', 'expired', 'unverified'] as const
const CREDIT_ROLES = ['dailyCapped', 'noCredits', 'trialEnded', 'lowCredits'] as const
const ROLES = ['primary', 'other', 'scoped', ...CREDIT_ROLES, ...DEAD_ROLES] as const

export type Role = (typeof ROLES)[number]
export type Id = string | number

export interface Key {
  token: string
  label: string
  /** The account that it is paced as. A dead key has none. */
  account?: string
  plan?: string
  user?: string
  scopes?: string[]
}

type WrittenKey = string | Omit<Key, 'label' | 'account'>

interface TargetFile {
  url?: string | string[]
  contract?: string
  headers?: Record<string, string>
  plan?: string
  timeout?: string
  allow?: { writes?: boolean | string[]; spend?: number; exhaust?: string[] }
  keys?: Partial<Record<Role, WrittenKey | WrittenKey[]>>
  ids?: Record<string, { own?: Id; other?: Id; absent?: Id }>
  hooks?: {
    setup?: string
    teardown?: string
    outage?: { start: string; stop: string }
    revoke?: { token: string; command: string; within?: string }
  }
}

export interface Target extends Required<Pick<TargetFile, 'headers' | 'allow' | 'ids' | 'hooks'>> {
  url: string
  urls: string[]
  contractFile?: string
  timeoutMs: number
  keys: Record<Role, Key[]>
  /** The first primary key. */
  key: Key
}

export interface LoadedTarget {
  target: Target
  /** Throws for names that the contract lacks. */
  assertFits(contract: Contract): void
}

const format = compileFormat(readPackaged('schema/target.schema.json'))
const HEADER_TEXT = /^[\x20-\x7e]+$/

export async function loadTarget(
  file: string,
  env: Environment,
  hooks: Hooks,
  secrets: Secrets,
): Promise<LoadedTarget> {
  const source = Source.read(file)
  source.assertNone(source.mistakesBy(format))
  let written = source.value as TargetFile
  let printed: Source | undefined
  hooks.owe('teardown', written.hooks?.teardown)
  if (written.hooks?.setup) {
    // Masked first, as the hook may fail and print one of them.
    targetOf(substitute(written, env, []) as TargetFile, secrets)
    printed = new Source('the output of hooks.setup', await hooks.run('setup', written.hooks.setup))
    // Both teardowns run: this one first, as the file's own may remove what it works on.
    hooks.owe('teardown (from setup)', (printed.value as TargetFile | null)?.hooks?.teardown)
    if (printed.value !== null) printed.assertNone(printed.mistakesBy(format))
    written = merge(written, printed.value ?? {}) as TargetFile
  }
  const assertNone = (mistakes: Mistake[]): void => {
    const sourceOf = (path: Path): Source => (printed && valueAt(printed.value, path) ? printed : source)
    if (mistakes.length === 0) return
    throw new SetupError(mistakes.map((mistake) => sourceOf(mistake.path).describe(mistake)).join('\n'))
  }

  const unset: Mistake[] = []
  const filled = substitute(written, env, unset) as TargetFile
  assertNone(unset)
  const target = targetOf({ ...filled, contract: filled.contract && resolve(dirname(file), filled.contract) }, secrets)
  assertNone([...mistakesIn(target)])
  return { target, assertFits: (contract) => assertNone([...misfits(target, contract)]) }
}

export function targetOf(file: TargetFile, secrets: Secrets): Target {
  const keys = Object.fromEntries(ROLES.map((role) => [role, keysOf(file, role)])) as Target['keys']
  const { headers = {}, allow = {}, ids = {}, hooks = {} } = file
  const urls = listOf(file.url)
  for (const key of Object.values(keys).flat()) secrets.add(key.token, `key-${key.label}`)
  if (hooks.revoke) secrets.add(hooks.revoke.token, 'key-to-revoke')
  for (const [name, value] of Object.entries(headers)) if (value.length > 5) secrets.add(value, name)
  const timeoutMs = millisecondsOf(file.timeout ?? '30s')
  const first = { url: urls[0] as string, key: keys.primary[0] as Key }
  return { ...first, urls, contractFile: file.contract, timeoutMs, headers, allow, ids, hooks, keys }
}

function keysOf(file: TargetFile, role: Role): Key[] {
  const spelledOut = (key: WrittenKey): Exclude<WrittenKey, string> => (typeof key === 'string' ? { token: key } : key)
  const accountRole = role === 'scoped' || role === 'dailyCapped' ? 'primary' : role
  const accountPlan = listOf(file.keys?.[accountRole]).map(spelledOut)[0]?.plan
  return listOf(file.keys?.[role]).map((written, index, all) => {
    const key = spelledOut(written)
    const label = all.length > 1 ? `${role}-${index + 1}` : role
    if (DEAD_ROLES.some((dead) => dead === role)) return { token: key.token, label }
    // A plan belongs to an account, so keys of two plans are of two accounts.
    const plan = key.plan ?? file.plan ?? accountPlan
    return { ...key, label, plan, account: `${accountRole}/${plan}` }
  })
}

function merge(base: unknown, extra: unknown): unknown {
  if (!isObject(base) || !isObject(extra) || 'token' in extra) return extra
  const merged = Object.entries(extra).map(([name, value]) => [name, merge(base[name], value)])
  return { ...base, ...Object.fromEntries(merged) }
}

export function urlMistake(url: string): string | undefined {
  const parsed = URL.parse(url)
  if (!parsed || !/^https?:$/.test(parsed.protocol)) return 'must be an http:// or https:// URL.'
  return parsed.username || parsed.password ? 'must hold no user name or password. Use keys or headers.' : undefined
}

function* mistakesIn({ urls, keys, headers }: Target): Generator<Mistake> {
  if (urls.length === 0) yield { path: [], message: 'needs a url.' }
  for (const message of urls.map(urlMistake)) if (message) yield { path: ['url'], message }
  if (keys.primary.length === 0) yield { path: ['keys'], message: 'needs a primary key.' }
  const labels = new Map<string, string>()
  for (const role of ROLES) {
    for (const { token, label } of keys[role]) {
      const path = ['keys', role]
      if (!HEADER_TEXT.test(token)) yield { path, message: 'has a character that no header can carry.' }
      if (/^bearer /i.test(token)) yield { path, message: 'must be the token alone, without "Bearer".' }
      const twin = keys[role][0]?.account && labels.get(token)
      if (twin) yield { path, message: `is the same key as ${twin}. Each must be a key of its own.` }
      labels.set(token, label)
    }
  }
  for (const [name, value] of Object.entries(headers)) {
    const path = ['headers', name]
    if (/^authorization$/i.test(name)) yield { path, message: 'would replace the keys under test.' }
    if (!/^[\w.-]+$/.test(name) || !HEADER_TEXT.test(value)) yield { path, message: 'is not a valid header.' }
  }
}

function* misfits({ allow, keys, ids }: Target, contract: Contract): Generator<Mistake> {
  function* refer(path: Path, names: string[], known: string[], section: string): Generator<Mistake> {
    for (const name of names.filter((name) => !known.includes(name))) {
      yield { path, message: `names ${name}, which is not among the contract's ${section} (${known.join(', ')}).` }
    }
  }
  const limits = contract.limits.map(({ name }) => name)
  const scopes = Object.keys(contract.scopes)
  if (contract.warnings.length === 0) yield* refer(['allow', 'exhaust'], allow.exhaust ?? [], limits, 'limits')
  yield* refer(['ids'], Object.keys(ids), Object.keys(contract.resources), 'resources')
  for (const role of ROLES) {
    for (const key of keys[role]) {
      if (contract.plans) yield* refer(['keys', role], listOf(key.plan), contract.plans, 'plans')
      if (scopes.length > 0) yield* refer(['keys', role], key.scopes ?? [], scopes, 'scopes')
    }
  }
}
