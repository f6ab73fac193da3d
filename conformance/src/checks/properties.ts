import fc from 'fast-check'
import { arbitraryFor } from '../generate/arbitrary.js'
import { invalidEdges, validEdges } from '../generate/edges.js'
import { newMarker } from '../generate/lookalikes.js'
import { isObject, type JsonObject, placesOf, valueAt, withEvery, withValue } from '../json.js'
import type { Tool } from '../run/catalog.js'
import { defineChecks } from '../run/check.js'
import type { Run } from '../run/run.js'
import { demand, Failure, orSkip, Skip } from '../run/verdict.js'
import { isRefusal, succeeded } from '../wire/messages.js'
import { demandSoundAnswer, toolsUnderContract } from './tools.js'

const FEWEST_CASES = 4
const MOST_CASES = 30
const MOST_SHRINKS = 12
// Each of these cases leaves something behind, costs credits, or needs something made for it.
const MOST_WRITES = 12
const MOST_COSTLY = 4

/** How many cases fit, if each of the two properties takes about half of what the limits allow in a minute. */
function caseCount(run: Run, tool: Tool): number {
  const { pacer } = run.client
  const budgetsOf = ({ name }: Tool): ReturnType<typeof pacer.chargesOf> =>
    pacer.chargesOf({ key: run.target.key, messages: 1, tools: [name] })
  const shares = budgetsOf(tool).map(([budget]) => {
    const { limit, max } = budget
    const rivals = toolsUnderContract(run).filter((rival) => budgetsOf(rival).some(([other]) => other === budget))
    const keys = limit.per === 'key' ? run.owner.keys.length : 1
    const supply = limit.isQuota ? max / 6 : max * Math.max(1, 10_000 / limit.windowMs)
    return Math.floor((supply * keys * 0.6) / rivals.length)
  })
  return Math.max(FEWEST_CASES, Math.min(MOST_CASES, ...shares))
}

/** Puts the base's real ids, and its cap, into a generated input. Generated ids could name anybody's data. */
function anchored(tool: Tool, input: JsonObject, base: JsonObject): JsonObject {
  const withIds = Object.keys(tool.ids).reduce((anchoring, pointer) => {
    const [place] = placesOf(base, pointer)
    return withEvery(anchoring, pointer, place && valueAt(base, place))
  }, input)
  if (tool.cost === undefined) return withIds
  const replayKey = 'idempotencyKey' in withIds ? newMarker() : undefined
  return withValue({ ...withIds, maxCredits: tool.cost }, ['idempotencyKey'], replayKey)
}

/** Runs the cases, and counts them. Running out of a quota or of credits ends them early. */
async function tally(cases: (ran: () => void) => Promise<void>, note: string): Promise<string> {
  let count = 0
  const outcome = await orSkip(() => cases(() => count++))
  if (count === 0) throw outcome ?? new Skip(`The schema gives the kit no ${note} input to send.`, 'contract')
  return `${count} ${count === 1 ? 'case' : 'cases'}.`
}

async function tryValidInputs(run: Run, tool: Tool, ran: () => void): Promise<void> {
  const { owner, permissions } = run
  const prepare = (): Promise<JsonObject> => owner.resources.inputFor(tool)
  const base = await prepare()
  const costly = tool.destructive || tool.openWorld || tool.cost !== undefined
  const count = Math.min(caseCount(run, tool), tool.kind === 'acting' ? MOST_WRITES : MOST_CASES)
  const seen = new Set<string>()
  let successes = 0
  let failure: Failure | undefined
  let shrinks = 0
  let stop: unknown

  const holds = async (generated: unknown): Promise<boolean> => {
    const text = isObject(generated) && JSON.stringify(anchored(tool, generated, base))
    const enough = failure ? shrinks >= MOST_SHRINKS : seen.size >= count || (costly && successes >= MOST_COSTLY)
    if (!text || seen.has(text) || stop || enough || tool.inputMistake(JSON.parse(text))) return true
    // Later checks of this run need credits too.
    if (seen.size > 0 && tool.cost && permissions.creditsLeft < 6 * tool.cost) return true
    seen.add(text)
    if (failure) shrinks++
    try {
      const reply = await owner.call(tool, anchored(tool, generated as JsonObject, await prepare()))
      ran()
      if (succeeded(reply)) successes++
      demandSoundAnswer(run, tool, reply)
    } catch (error) {
      if (error instanceof Failure) failure = error
      else stop = error
      return !(error instanceof Failure)
    }
    return true
  }
  const examples = validEdges(tool, base).map((edge): [unknown] => [edge])
  // The texts that most often break a server go first, for the tools that get few calls.
  examples.unshift(...examples.splice(3))
  await fc.check(fc.asyncProperty(arbitraryFor(tool.input), holds), { seed: run.setting.seed, numRuns: 100, examples })
  if (failure ?? stop) throw failure ?? stop
}

async function tryInvalidInputs(run: Run, tool: Tool, ran: () => void): Promise<void> {
  const base = await run.owner.resources.inputFor(tool)
  const shuffle = <T>(items: T[]): T[] =>
    fc.sample(fc.shuffledSubarray(items, { minLength: items.length }), { seed: run.setting.seed, numRuns: 1 })[0] ?? []
  // A call without its cap, or with a huge one, could spend more than the target allows.
  const uncapped = ({ maxCredits }: JsonObject): boolean => tool.cost !== undefined && maxCredits !== tool.cost
  // A destructive tool that lacks its id might take that for "all of them".
  const unaimed = (input: JsonObject): boolean =>
    tool.destructive && Object.keys(tool.ids).some((at) => placesOf(input, at).length < placesOf(base, at).length)
  const edges = invalidEdges(tool, base, shuffle).filter(({ input }) => !uncapped(input) && !unaimed(input))
  for (const { flaw, input } of edges.slice(0, caseCount(run, tool))) {
    const reply = await run.owner.call(tool, input)
    ran()
    demand(isRefusal(reply), `a refusal of ${flaw}`, reply)
    demandSoundAnswer(run, tool, reply)
  }
}

export const propertyChecks = [
  defineChecks(
    { id: 'tools.invalid-input', rule: 'Input one step outside the schema is refused, under status 200.' },
    (run) =>
      toolsUnderContract(run).filter(({ input }) => Object.keys(input.properties ?? input.allOf ?? {}).length > 0),
    (run, tool) => tally((ran) => tryInvalidInputs(run, tool, ran), 'invalid'),
  ),
  defineChecks(
    {
      id: 'tools.valid-input',
      rule: 'Valid input, at its boundaries and generated, never causes a server error or output against the schema.',
    },
    toolsUnderContract,
    (run, tool) => tally((ran) => tryValidInputs(run, tool, ran), 'valid'),
  ),
]
