import type { Id } from '../../config/target.js'
import { absentIdLike } from '../../generate/lookalikes.js'
import { defineChecks } from '../../run/check.js'
import type { Run } from '../../run/run.js'
import { declared, Failure, Skip } from '../../verdict.js'
import type { Reply } from '../../wire/http.js'
import { InvalidField, rateLimitFieldsOf } from '../../wire/rate-limit-fields.js'
import { type DeclaredId, declaredIds, idOfOwnerAlone } from './foreign-id.js'
import { idsInCommon, privateResources } from './signs.js'

/** Whether each call has the foreign id. The order is uneven, so that no refill keeps step with one kind. */
const ORDER = [false, true, true, false, false, true, false]
const ROUNDS = 3

/** One reading tool for each resource, as the calls are repeated. */
function readsById(run: Run): DeclaredId[] {
  declared(run.contract.http.rateLimitHeaders, 'http.rateLimitHeaders')
  const reads = declaredIds(run, privateResources(run)).filter(({ tool }) => tool.kind === 'reading' && !tool.cost)
  if (reads.length > 0) run.keyFor('other')
  return reads.filter((read) => read === reads.find(({ resource }) => resource === read.resource))
}

function remainingIn(reply: Reply): Map<string, number> {
  const fields = rateLimitFieldsOf(reply)
  if (fields instanceof InvalidField) throw new Skip('The answers have no valid headers.', 'circumstance', reply)
  return new Map(fields.states.map(({ name, remaining }) => [name, remaining]))
}

const middleOf = (steps: number[]): number | undefined => steps.toSorted((a, b) => a - b)[steps.length >> 1]

/** The limits whose r usually moves by another step for the foreign id than for the absent one. */
function tellingLimits(replies: Reply[]): string[] {
  const left = replies.map(remainingIn)
  return [...new Set(left.flatMap((states) => [...states.keys()]))].filter((name) => {
    const stepsOf = (isForeign: boolean): number[] =>
      ORDER.flatMap((kind, at) =>
        at > 0 && kind === isForeign ? [(left[at - 1]?.get(name) ?? 0) - (left[at]?.get(name) ?? 0)] : [],
      )
    const [foreign, absent] = [stepsOf(true), stepsOf(false)].map(middleOf)
    return foreign !== absent
  })
}

export const rateHeadersCheck = defineChecks(
  {
    id: 'isolation.rate-headers',
    rule: "A call with another account's id takes as much from RateLimit's r as one with an id that never existed.",
    needs: 'http.rateLimitHeaders; ids of private resources; keys.other',
  },
  readsById,
  async (run, id) => {
    const { tool, pointer, resource } = id
    const { stranger } = run
    run.permissions.assertMayCall(tool)
    const foreign = await idOfOwnerAlone(run, stranger, id)
    const absent = run.target.ids[resource]?.absent ?? absentIdLike(foreign)
    const inCommon = await idsInCommon(run, stranger, tool)
    const ask = async (value: Id): Promise<Reply> => {
      const input = await stranger.resources.inputFor(tool, { given: { ...inCommon, [pointer]: value }, lean: true })
      return stranger.call(tool, input, { key: stranger.key })
    }
    // Old uses leave a window meanwhile, so only a difference that comes each time counts.
    let suspects: string[] | undefined
    for (let round = 1; ; round++) {
      const replies: Reply[] = []
      for (const isForeign of ORDER) replies.push(await ask(isForeign ? foreign : absent))
      suspects = tellingLimits(replies).filter((name) => suspects?.includes(name) ?? true)
      const [name] = suspects
      if (name === undefined) return
      if (round < ROUNDS) continue
      const seen = replies.map((reply, at) => `${ORDER[at] ? 'foreign' : 'absent'} r=${remainingIn(reply).get(name)}`)
      throw new Failure(`"${name}" to count down alike for both ids`, replies[1], seen.join(', '))
    }
  },
)
