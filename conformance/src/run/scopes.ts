import { withImplied } from '../config/contract.js'
import type { Key } from '../config/target.js'
import type { Tool } from '../tools/tool.js'
import type { Context } from './context.js'

export function lacksScope(run: Context, held: string[], tool: Tool): boolean {
  const scopes = withImplied(run.contract, held)
  return (tool.declared?.scopes ?? []).some((scope) => !scopes.has(scope))
}

export function keysLacking(run: Context, tool: Tool): Key[] {
  return run.target.keys.scoped.filter(({ scopes = [] }) => lacksScope(run, scopes, tool))
}

/** Whether the contract keeps the tool off this key's list. */
export function isHiddenFrom(run: Context, { scopes }: Key, tool: Tool): boolean {
  return run.contract.toolList?.show === 'allowed' && scopes !== undefined && lacksScope(run, scopes, tool)
}
