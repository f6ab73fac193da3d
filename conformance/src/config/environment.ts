import { isObject, type Path } from '../json.js'
import type { Secrets } from '../secrets.js'
import type { Mistake } from './document.js'

const VARIABLE = /\$\{(\w+)(?::-([^}]*))?\}/g

export const TOKEN_VARIABLE = 'LINTEL_FIXTURES_TOKEN'

export type Environment = Record<string, string | undefined>

interface Context {
  env: Environment
  secrets: Secrets
  mistakes: Mistake[]
}

/** Fills in variables, and leaves out the entries that an optional one leaves empty. */
export function substitute(value: unknown, context: Context, path: Path = []): unknown {
  const { env, secrets, mistakes } = context
  if (typeof value === 'string') {
    // A command's variables are the shell's to expand, so that their values stay text.
    if (path[0] === 'hooks' && path.at(-1) !== 'token') return value
    const filled = value.replace(VARIABLE, (_, name: string, fallback: string | undefined) => {
      const set = env[name]?.trim()
      if (set) secrets.readFrom(name, set)
      const text = set || fallback
      if (text === undefined) mistakes.push({ path, message: `reads the variable ${name}, which is empty or not set.` })
      return text ?? ''
    })
    return filled.trim() || undefined
  }
  if (Array.isArray(value)) {
    const items = value.map((item, index) => substitute(item, context, [...path, index]))
    return items.filter((item) => item !== undefined)
  }
  if (!isObject(value)) return value
  const entries = Object.entries(value)
    .filter(([name]) => path[0] === 'headers' || !name.startsWith('x-'))
    .map(([name, child]) => [name, substitute(child, context, [...path, name])])
  const filled = Object.fromEntries(entries.filter(([, child]) => child !== undefined))
  return 'token' in value && !filled.token ? undefined : filled
}
