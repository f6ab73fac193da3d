import type { Step } from '../../config/scenarios.js'
import type { Key } from '../../config/target.js'
import type { Tool } from '../../tools/tool.js'
import { Skip } from '../../verdict.js'
import type { Caller } from '../callers/caller.js'
import type { Context } from '../context.js'
import { keysLacking } from '../scopes.js'

/** The callers that a scenario's steps may name. */
export interface Stage extends Context {
  readonly stranger: Caller
  readonly colleague: Caller
  callerFor(key: Key): Caller
}

export interface Part {
  tool: Tool
  caller: Caller
  key: Key
}

function scopedCaller(run: Stage, tool: Tool): Caller {
  run.keyFor('scoped')
  const [key] = keysLacking(run, tool)
  if (!key) throw new Skip(`Needs a key in keys.scoped that lacks a scope of ${tool.name}.`, 'key')
  return run.callerFor(key)
}

function callerAs(run: Stage, role: NonNullable<Step['as']>, tool: Tool): Caller {
  if (role === 'other') return run.stranger
  if (role === 'colleague') return run.colleague
  return role === 'scoped' ? scopedCaller(run, tool) : run.callerFor(run.keyFor(role))
}

/**
 * Who makes each call. It skips before the first, so that no scenario stops halfway for want of a key or of leave.
 * A caller keeps to one key, as some of what it sees may be the key's own.
 */
export function castOf(run: Stage, steps: Step[], lead: Caller): Map<Step, Part> {
  const calls = steps.flatMap((step) => {
    if (!step.call) return []
    const tool = run.tool(step.call)
    run.permissions.assertMayCall(tool)
    return [{ step, tool, caller: step.as ? callerAs(run, step.as, tool) : lead }]
  })
  const keyOf = (caller: Caller): Key =>
    caller.roomiestKey(calls.filter((call) => call.caller === caller).map(({ tool }) => tool))
  return new Map(calls.map(({ step, tool, caller }) => [step, { tool, caller, key: keyOf(caller) }]))
}
