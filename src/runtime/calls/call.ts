import type { JsonObject } from '../../definition/json.js'
import type { HoldKeeper } from '../../store/hold-keeper.js'
import { finishCall } from '../../store/holds.js'
import type { Identity } from '../../store/identify.js'
import { missedAccountIn, missedParentIn, refusalIn } from '../../store/refusals.js'
import { refusalForFailure } from '../failure.js'
import { declaredRefusal } from '../handler-refusals.js'
import type { Logger } from '../log.js'
import { Refusal } from '../refusal.js'
import { spellingsOfSecret } from '../scrub.js'
import type { Tool } from '../tools.js'
import { checkArguments } from './arguments.js'
import { accountForEffects } from './effects.js'
import { type Call, Cancelled, Execution, type Means, recordOf } from './execution.js'
import type { IdChecks } from './ids.js'
import { runPaid } from './paid.js'
import type { ToolResult } from './result.js'

function runFree(execution: Execution, ids: IdChecks): Promise<ToolResult> {
  const { call } = execution
  const produced = execution.within(() =>
    call.tool.ids.length > 0 ? ids.assertOwn(execution).then(() => execution.produce()) : execution.produce(),
  )
  if (call.tool.rule.kind === 'reading') return produced
  return produced.then((result) => execution.commit(finishCall(recordOf(call), null)).then(() => result))
}

/** Takes an admitted call through its arguments, replay, ids and credits to its handler. */
export class ToolCalls {
  constructor(
    private readonly means: Means,
    private readonly ids: IdChecks,
    private readonly holds: HoldKeeper,
    private readonly log: Logger,
  ) {}

  anticipate(tool: Tool, input: JsonObject, presumed: Identity): void {
    this.ids.anticipate(tool, input, presumed)
  }

  /** Never throws. */
  async run(call: Call): Promise<ToolResult | Refusal> {
    const { means, ids, holds } = this
    let execution: Execution | undefined
    try {
      const invalid = checkArguments(call.tool, call.input, means.definition)
      if (invalid) return invalid
      execution = new Execution(means, call)
      const { paid, replayMs } = call.tool.rule
      const isHeld = paid || (replayMs !== undefined && call.input.idempotencyKey !== undefined)
      return await (isHeld ? runPaid(execution, { ids, holds }) : runFree(execution, ids))
    } catch (error) {
      const cause = execution && call.tool.rule.upstream ? await accountForEffects(execution, error) : error
      execution?.end()
      // Taking large arguments out of an error is work too.
      await means.turns.resume(call.identity.account.id)
      return this.refusalFor(cause, call)
    } finally {
      execution?.end()
    }
  }

  private refusalFor(error: unknown, { tool, input, identity, requestId }: Call): Refusal {
    const { definition } = this.means
    // Nobody is left to read the answer, and nothing went wrong.
    if (error instanceof Cancelled) return new Refusal('cancelled')
    if (identity.isAnonymous && missedAccountIn(error)) return new Refusal('unauthorized')
    const named = refusalIn(error)
    const declared = named && declaredRefusal(tool.rule.errors, named.code, named.values)
    if (declared) return declared
    const parent = missedParentIn(error)
    if (parent !== undefined) return this.ids.notFoundIn(parent)
    const isUnlisted = named && Object.hasOwn(definition.sentences, named.code)
    const cause = isUnlisted
      ? new Error(`The database refused with "${named.code}". Add it to this tool's errors in the spec.`, {
          cause: error,
        })
      : error
    const args = [input, identity.credential && spellingsOfSecret(identity.credential)]
    return refusalForFailure(cause, { definition, log: this.log }, requestId, { tool: tool.name, args })
  }
}
