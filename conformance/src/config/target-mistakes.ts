import { listOf, type Path } from '../json.js'
import { type Contract, everyLimitOf } from './contract.js'
import type { Mistake } from './document.js'
import { TOKEN_VARIABLE } from './environment.js'
import { ROLES, type Target, type TargetFile } from './target.js'

const HEADER_NAME = /^[\w.-]+$/
const HEADER_TEXT = /^[\x20-\x7e]*$/

export function urlMistake(url: string): string | undefined {
  const parsed = URL.parse(url)
  if (!parsed || !/^https?:$/.test(parsed.protocol)) return 'must be an http:// or https:// URL.'
  return parsed.username || parsed.password ? 'must hold no user name or password. Use keys or headers.' : undefined
}

function isOrigin(text: string): boolean {
  return !urlMistake(text) && !text.includes('*') && new URL(text).href === `${new URL(text).origin}/`
}

export function* mistakesIn(target: Target, file: TargetFile): Generator<Mistake> {
  yield* mistakesBesideKeys(target, file)
  if (target.keys.primary.length === 0) {
    const others = `For a server that takes none, write auth: none. For one that offers fixtures, set ${TOKEN_VARIABLE}.`
    yield { path: ['keys'], message: `needs a primary key. ${others}` }
  }
  yield* keyMistakes(target)
}

export function* mistakesBesideKeys(target: Target, file: TargetFile): Generator<Mistake> {
  const { urls, headers, keyHeader = 'authorization' } = target
  if (urls.length === 0) yield { path: [], message: 'needs a url.' }
  for (const message of urls.map(urlMistake)) if (message) yield { path: ['url'], message }
  if (file.auth === 'none' && Object.keys(file.keys ?? {}).length > 0) {
    yield { path: ['keys'], message: 'would go unused, as auth is none. Remove one of the two.' }
  }
  if (!HEADER_NAME.test(keyHeader)) yield { path: ['auth', 'header'], message: 'must be a name, such as X-API-Key.' }
  for (const [index, link] of (file.allow?.links ?? []).entries()) {
    if (isOrigin(link)) continue
    yield {
      path: ['allow', 'links', index],
      message: 'must be an origin with no path, such as https://files.example.com.',
    }
  }
  for (const [name, value] of Object.entries(headers)) {
    const path = ['headers', name]
    if (name.toLowerCase() === keyHeader.toLowerCase()) yield { path, message: 'would replace the keys under test.' }
    if (!HEADER_NAME.test(name) || !HEADER_TEXT.test(value)) yield { path, message: 'is not a valid header.' }
  }
}

function* keyMistakes({ keys, keyHeader }: Target): Generator<Mistake> {
  const labels = new Map<string, string>()
  for (const role of ROLES) {
    for (const { token, label } of keys[role]) {
      const path = ['keys', role]
      if (!HEADER_TEXT.test(token)) yield { path, message: 'has a character that no header can carry.' }
      if (!keyHeader && /^\w+ /.test(token)) {
        yield { path, message: 'must be the token alone, without "Bearer" or another scheme.' }
      }
      const twin = keys[role][0]?.account && labels.get(token)
      if (twin) yield { path, message: `is the same key as ${twin}. Each must be a key of its own.` }
      labels.set(token, label)
    }
  }
}

/** The names in a target that the contract, or the server's list of tools, lacks. */
export function* misfits({ allow, keys, ids }: Target, contract: Contract, tools?: string[]): Generator<Mistake> {
  function* refer(path: Path, names: string[], known: string[], section: string): Generator<Mistake> {
    for (const name of names.filter((name) => !known.includes(name))) {
      yield { path, message: `names ${name}, which is not among the ${section} (${known.join(', ')}).` }
    }
  }
  const limits = everyLimitOf(contract).map(({ name }) => name)
  const scopes = Object.keys(contract.scopes)
  if (contract.warnings.length === 0)
    yield* refer(['allow', 'exhaust'], allow.exhaust ?? [], limits, "contract's limits")
  if (tools && Array.isArray(allow.writes)) yield* refer(['allow', 'writes'], allow.writes, tools, "server's tools")
  yield* refer(['ids'], Object.keys(ids), Object.keys(contract.resources), "contract's resources")
  for (const role of ROLES) {
    for (const key of keys[role]) {
      if (contract.plans) yield* refer(['keys', role], listOf(key.plan), contract.plans, "contract's plans")
      if (contract.warnings.length === 0) yield* refer(['keys', role], listOf(key.limit), limits, "contract's limits")
      if (scopes.length > 0) yield* refer(['keys', role], key.scopes ?? [], scopes, "contract's scopes")
    }
  }
}
