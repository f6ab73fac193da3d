import type { Definition } from '../../definition/definition.js'
import { isObject, type JsonObject } from '../../definition/json.js'
import type { ToolCalls } from '../calls/call.js'
import { forRevision, toolError, weightOfResult } from '../calls/result.js'
import type { Turns } from '../fairness/turns.js'
import type { Budget, Budgets } from '../limits/budgets.js'
import type { Errand, Method } from '../protocol/method.js'
import { outageRefusal, Refusal } from '../refusal.js'
import type { Tool } from '../tools.js'

export interface CallParts {
  tools: Map<string, Tool>
  budgets: Budgets
  calls: ToolCalls
  turns: Turns
}

function isCallShaped({ name, arguments: args }: JsonObject): boolean {
  return typeof name === 'string' && (args == null || isObject(args))
}

const inputIn = (params: JsonObject): JsonObject => (params.arguments ?? {}) as JsonObject

/** A call needs its tool's scopes, and counts under the limits that select its tool. */
export function toolsCall(definition: Definition, { tools, budgets, calls, turns }: CallParts): Method {
  const errandFor = (tool: Tool, spendingLimits: readonly Budget[]): Errand => ({
    name: tool.name,
    needs: tool.needs,
    needsAccount: tool.rule.paid,
    budgets: budgets.ofCallsTo(tool.name),
    spanAttributes: { 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': tool.name },
    anticipate: (params, presumed) => calls.anticipate(tool, inputIn(params), presumed),
    refused: (refusal) => toolError(refusal, definition),
    async run({ params, revision, identity, requestId, place, onProgress, cancelledBy, onAbandoned, record }) {
      const input = inputIn(params)
      const result = await calls.run({
        tool,
        input,
        spendingLimits,
        identity,
        requestId,
        place,
        onProgress,
        cancelledBy,
        onAbandoned,
        record,
      })
      if (result instanceof Refusal) return result

      const bytes = weightOfResult(result)
      turns.charge(place.owner, bytes)
      // A client that leaves its replies unread gets no more large ones, but what was done or charged is always told.
      const isKept = place.addResult(bytes, tool.rule.kind === 'acting')
      return isKept ? forRevision(result, revision) : outageRefusal('overloaded', definition)
    },
  })
  const onCredits = (name: string): Budget[] =>
    budgets.ofCallsTo(name).filter(({ limit }) => limit.counts === 'credits')
  const errands = new Map([...tools].map(([name, tool]) => [name, errandFor(tool, onCredits(name))]))

  return {
    era: 'both',
    errandOf: (params) => (isCallShaped(params) ? errands.get(params.name as string) : undefined),
    answer: (params) => new Refusal(isCallShaped(params) ? 'unknown_tool' : 'invalid_params'),
  }
}
