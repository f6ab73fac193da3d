import { addedInputsOf } from '../../definition/added-fields.js'
import type { ToolRule } from '../../definition/definition.js'
import type { JsonObject } from '../../definition/json.js'
import type { Shares } from '../../store/fairness/shares.js'
import { SMALL_BYTES } from '../fairness/places.js'
import { scrubberFor } from '../scrub.js'
import type { Stages } from '../tools.js'
import { type Ask, type Caller, type Trip, type UpstreamAnswer, UpstreamFailure } from './answer.js'
import { type Setting, Verdict } from './failures.js'

/** Lintel's own fields stay here, unless the spec places them. */
function senderOf(rule: ToolRule): (input: JsonObject) => JsonObject {
  const placed = rule.upstream?.kind === 'rest' ? rule.upstream.placements.map(({ field }) => field) : []
  const kept = addedInputsOf(rule).filter((field) => !placed.includes(field))
  if (kept.length === 0) return (input) => input
  return (input) => Object.fromEntries(Object.entries(input).filter(([field]) => !kept.includes(field)))
}

/** The upstream is asked in `prepare`, which holds no connection to the database. `memory` is shared by all replies. */
export function stagesOver(ask: Ask, setting: Setting, hasOutput: boolean, memory: Shares): Stages {
  const trips = new WeakMap<Caller, Trip>()
  const toSend = senderOf(setting.rule)
  return {
    async prepare(input, context) {
      const owner = context.account.id
      let held = 0
      const hold = (bytes: number): boolean => {
        held += bytes
        memory.add(owner, bytes)
        // What was done is always told, and one reply alone always fits.
        const isExempt = setting.rule.kind === 'acting' || held <= SMALL_BYTES || memory.heldBy(owner) === held
        return isExempt || memory.hasRoomFor(owner)
      }
      const trip: Trip = { effect: 'none', hold }
      trips.set(context, trip)
      const answer = await ask(toSend(input), context, trip).finally(() => {
        trip.hold = undefined
        memory.add(owner, -held)
      })
      trip.effect = 'done'
      return answer
    },
    commit(_input, context, prepared) {
      const { output, blocks } = prepared as UpstreamAnswer
      if (!hasOutput) return blocks
      context.attach(...blocks)
      return output
    },
    refusalFor(error, input, context) {
      const trip = trips.get(context)
      if (!trip) return undefined
      const verdict = new Verdict(setting, context, trip)
      if (error instanceof UpstreamFailure) return verdict.of(error.failure)
      // The deadline, an output that does not fit, or the database at the commit.
      const reason = scrubberFor([input, context.credential])(error instanceof Error ? error.message : String(error))
      return verdict.of({ kind: 'unreadable', reason })
    },
  }
}
