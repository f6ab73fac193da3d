import { withImplied } from '../config/contract.js'
import type { Key } from '../config/target.js'
import type { Tool } from './catalog.js'
import type { Run } from './run.js'

export function lacksScope(run: Run, held: string[], tool: Tool): boolean {
  const scopes = withImplied(run.contract, held)
  return (tool.declared?.scopes ?? []).some((scope) => !scopes.has(scope))
}

export function keysLacking(run: Run, tool: Tool): Key[] {
  return run.target.keys.scoped.filter(({ scopes = [] }) => lacksScope(run, scopes, tool))
}
