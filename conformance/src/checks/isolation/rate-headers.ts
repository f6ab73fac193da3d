import type { Id } from '../../config/target.js'
import { absentIdLike } from '../../generate/lookalikes.js'
import { defineChecks } from '../../run/check.js'
import type { Run } from '../../run/run.js'
import { declared, Failure, Skip } from '../../verdict.js'
import type { Reply } from '../../wire/http.js'
import { InvalidField, rateLimitFieldsOf, type State } from '../../wire/rate-limit-fields.js'
import { lengthOf } from '../caps/crowds.js'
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

function statesIn(reply: Reply): State[] {
  const fields = rateLimitFieldsOf(reply)
  if (fields instanceof InvalidField) throw new Skip('The answers have no valid headers.', 'circumstance', reply)
  return fields.states
}

/** What the answers of one round say of one limit. */
type Readings = (State | undefined)[]

/** One way in which a limit's item could give the foreign id away. */
interface Tell {
  expected: string
  isSeen(readings: Readings, elapsed: number): boolean
  show(state: State | undefined): string
}

function byId<T>(values: T[]): [foreign: T[], absent: T[]] {
  return [values.filter((_, at) => ORDER[at]), values.filter((_, at) => !ORDER[at])]
}

const middleOf = (steps: number[]): number | undefined => steps.toSorted((a, b) => a - b)[steps.length >> 1]
const parametersOf = (state: State | undefined): string => state?.parameters.join(';') ?? 'nothing'

const TELLS: Tell[] = [
  {
    expected: 'to count down alike',
    isSeen(readings) {
      const left = readings.map((state) => state?.remaining ?? 0)
      const [foreign, absent] = byId(left.map((now, at) => (left[at - 1] ?? now) - now))
      // The first call has none before it.
      return middleOf(foreign) !== middleOf(absent.slice(1))
    },
    show: (state) => `r=${state?.remaining}`,
  },
  {
    expected: 'to have the same parameters',
    isSeen(readings) {
      const [foreign, absent] = byId(readings.map(parametersOf))
      return !foreign.some((parameters) => absent.includes(parameters))
    },
    show: (state) => `has ${parametersOf(state)}`,
  },
  {
    expected: 'to have the same t',
    isSeen(readings, elapsed) {
      const [foreign, absent] = byId(readings.map((state) => state?.seconds ?? Number.NaN))
      // A second is for rounding.
      return foreign.every((one) => absent.every((other) => Math.abs(one - other) > elapsed / 1000 + 1))
    },
    show: (state) => `t=${state?.seconds}`,
  },
]

interface Suspect {
  name: string
  tell: Tell
}

const readingsOf = (name: string, replies: Reply[]): Readings =>
  replies.map((reply) => statesIn(reply).find((state) => state.name === name))

function everySuspectIn(replies: Reply[]): Suspect[] {
  const names = new Set(replies.flatMap(statesIn).map(({ name }) => name))
  return [...names].flatMap((name) => TELLS.map((tell) => ({ name, tell })))
}

export const rateHeadersCheck = defineChecks(
  {
    id: 'isolation.rate-headers',
    rule: "A call with another account's id takes as much from RateLimit's r as one with an id that never existed, and gets the same parameters and t.",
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
    let suspects: Suspect[] | undefined
    for (let round = 1; ; round++) {
      const replies: Reply[] = []
      for (const isForeign of ORDER) replies.push(await ask(isForeign ? foreign : absent))
      suspects ??= everySuspectIn(replies)
      suspects = suspects.filter(({ name, tell }) => tell.isSeen(readingsOf(name, replies), lengthOf(replies)))
      if (!suspects[0]) return
      if (round < ROUNDS) continue
      const { name, tell } = suspects[0]
      const seen = readingsOf(name, replies).map(
        (state, at) => `${ORDER[at] ? 'foreign' : 'absent'} ${tell.show(state)}`,
      )
      throw new Failure(`"${name}" in the RateLimit header ${tell.expected} for both ids`, replies[1], seen.join(', '))
    }
  },
)
