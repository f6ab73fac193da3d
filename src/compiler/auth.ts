import type { AuthRules } from '../definition/definition.js'
import { placeholdersIn } from '../definition/upstreams.js'
import { own } from './json.js'
import { defaultsOf } from './language.js'
import { scopesReached } from './scopes.js'
import type { AuthSpec, Spec, ToolSpec } from './spec.js'
import { milliseconds } from './units.js'
import { writtenTemplatesOf } from './upstreams.js'

/** What a request can say only of a caller with a key. */
const OF_KEY_HOLDERS = ['credential', 'account.externalId', 'user']

export function resolveAuth({ auth, plans }: Spec): AuthRules {
  const { header, recheck = defaultsOf<Required<AuthSpec>>('auth').recheck, anonymous } = auth
  return {
    header: header ?? null,
    recheckMs: milliseconds(recheck),
    anonymous: anonymous ? { scopes: anonymous.scopes, plan: anonymous.plan ?? plans[0] ?? null } : null,
  }
}

/** Whether the spec shows that the service takes keys of its own. The compiler cannot see an `authenticate` hook. */
export function tellsOfOwnKeys({ auth }: Spec): boolean {
  return auth.recheck !== undefined || auth.header !== undefined
}

/** The tools whose scopes an anonymous caller has. */
export function toolsInAnonymousScope({ auth, scopes, tools }: Spec): [string, ToolSpec][] {
  if (!auth.anonymous) return []
  const held = scopesReached(auth.anonymous.scopes, scopes)
  return Object.entries(tools).filter(([, tool]) => tool.scopes?.every((scope) => held.has(scope)))
}

/** The first placeholder of the tool's request that an anonymous caller has no value for. */
export function lackedByAnonymous(
  { upstream: name, request = '', send = {} }: ToolSpec,
  spec: Spec,
): string | undefined {
  const upstream = name === undefined ? undefined : own(spec.upstreams, name)
  if (!upstream) return undefined
  const values = Object.values(send).flatMap((place) => (typeof place === 'string' ? [] : (place.value ?? [])))
  // In a path, {user} is the input of that name.
  const inPath = placeholdersIn(request).filter((placeholder) => placeholder !== 'user')
  const elsewhere = [...writtenTemplatesOf(upstream), ...values].flatMap(placeholdersIn)
  return [...elsewhere, ...inPath].find((placeholder) => OF_KEY_HOLDERS.includes(placeholder))
}
