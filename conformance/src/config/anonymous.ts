import { type Contract, withImplied } from './contract.js'
import type { Key } from './target.js'

/** Stands for the caller without a key, where the contract says what it may do. It is paced as an account of its own. */
export function anonymousKeyOf({ auth: { anonymous }, plans }: Contract): Key | undefined {
  if (typeof anonymous !== 'object') return undefined
  const { scopes = [], plan = plans?.[0] } = anonymous
  return { token: '', label: 'anonymous', account: 'anonymous', plan, scopes }
}

/** Whether the contract promises a caller without a key 401 for this tool. */
export function isClosedToAnonymous(contract: Contract, tool: string): boolean {
  const { anonymous } = contract.auth
  if (typeof anonymous !== 'object' || !Object.hasOwn(contract.tools, tool)) return false
  const { paid, scopes = [] } = contract.tools[tool] ?? {}
  const held = withImplied(contract, anonymous.scopes ?? [])
  return paid !== undefined || scopes.some((scope) => !held.has(scope))
}
