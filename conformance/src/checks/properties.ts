import fc from 'fast-check'
import { countsRequests } from '../config/limit.js'
import { counted, inSeconds } from '../config/units.js'
import { arbitraryFor } from '../generate/arbitrary.js'
import { type InvalidInput, invalidEdges, validEdges } from '../generate/edges.js'
import { gentle } from '../generate/harmless.js'
import { newMarker } from '../generate/lookalikes.js'
import { isObject, type JsonObject, leavesOf, placesOf, valueAt, withEvery, withValue } from '../json.js'
import { LONGEST_UNVOUCHED } from '../run/callers/sender.js'
import { defineChecks, withTraits } from '../run/check.js'
import type { Run } from '../run/run.js'
import { demandSoundAnswer } from '../run/soundness.js'
import type { Tool } from '../tools/tool.js'
import { demand, Failure, OutOfTime, orSkip, QuotaSkip, Skip, Warning } from '../verdict.js'
import { isTimeout, NoReply, type Reply } from '../wire/http.js'
import { succeeded } from '../wire/messages.js'
import { hasCode } from '../wire/sentences.js'
import { SHORT_WINDOW } from './limits/subjects.js'
import { assertMayFuzz, toolsUnderContract } from './tools.js'

const FEWEST_CASES = 4
const MOST_CASES = 30
const MOST_SHRINKS = 12
// Each of these cases leaves something behind, costs credits, or needs something made for it.
const MOST_WRITES = 12
const MOST_COSTLY = 4
/** Nobody has asked for a tool to be tried hard that no contract names. */
const MOST_UNDECLARED = 6
/** Generated inputs leave this share of a budget to the next run, where this one cannot wait for it to refill. */
const SPARED_SHARE = 0.4
/** Servers commonly clamp or round a number, or turn any value into a text, which no specification forbids. */
const FORGIVABLE_FLAWS = /^(one below|one above|a fraction|no text|no boolean)/

/** Unlike running out of calls, it leaves a doubt, so the cases before it do not make a pass. */
class Unfinished extends Skip {}

/** How many cases fit, if each of the two properties takes about half of what the limits allow in a minute. */
function caseCount(run: Run, tool: Tool): number {
  const { pacer } = run.client
  const budgetsOf = ({ name }: Tool): ReturnType<typeof pacer.chargesOf> =>
    pacer.chargesOf({ key: run.target.key, messages: 1, tools: [name] })
  const shares = budgetsOf(tool).map(([budget]) => {
    const { limit, max, windowMs } = budget
    const rivals = toolsUnderContract(run).filter((rival) => budgetsOf(rival).some(([other]) => other === budget))
    const keys = limit.per === 'key' ? run.owner.keys.length : 1
    const supply = limit.isQuota ? max / 6 : max * Math.max(1, 10_000 / windowMs)
    return Math.floor((supply * keys * 0.6) / rivals.length)
  })
  return Math.max(FEWEST_CASES, Math.min(tool.declared ? MOST_CASES : MOST_UNDECLARED, ...shares))
}

export function assertMayVary(tool: Tool): void {
  assertMayFuzz(tool)
  if (tool.cost && !tool.takesCap) {
    throw new Skip('Without maxCredits, another input could cost more than allow.spend.', 'contract')
  }
}

function assertRoomToSpare({ client, target, progress }: Run, tool: Tool): void {
  for (const [{ limit, used, max, windowMs }] of client.pacer.chargesOf({
    key: target.key,
    messages: 1,
    tools: [tool.name],
  })) {
    if (used <= max * (1 - SPARED_SHARE)) continue
    if (limit.isQuota && countsRequests(limit)) throw new QuotaSkip(`Needs more of ${limit.name} to spare.`)
    if (windowMs > Math.max(progress.timeLeft, SHORT_WINDOW)) throw new OutOfTime()
  }
}

const numbersIn = (input: JsonObject): string => String(leavesOf(input).filter(([, leaf]) => typeof leaf === 'number'))

/** With other numbers than its example's, a tool may be slow because it was asked to be. */
export async function callVaried(run: Run, tool: Tool, input: JsonObject, base: JsonObject): Promise<Reply> {
  assertRoomToSpare(run, tool)
  if (!tool.declared?.example || numbersIn(input) === numbersIn(base)) return run.owner.call(tool, input)
  const timeoutMs = Math.min(run.target.timeoutMs, 2 * LONGEST_UNVOUCHED)
  return run.owner.call(tool, input, { timeoutMs }).catch(async (error) => {
    if (!isTimeout(error)) throw error
    // No number excuses a server that has stopped serving everybody else.
    await run.send().catch((silence) => Promise.reject(silence instanceof NoReply ? error : silence))
    const advice = 'If that is as asked, give the number a maximum, or the tool fuzz: false.'
    throw new Unfinished(
      `${tool.name} took over ${inSeconds(timeoutMs)} for ${JSON.stringify(input)}. ${advice}`,
      'contract',
    )
  })
}

/** Puts the base's real ids, and its cap, into a generated input. Generated ids could name anybody's data. */
function anchored(tool: Tool, input: JsonObject, base: JsonObject): JsonObject {
  const withIds = Object.keys(tool.ids).reduce(
    (anchoring, pointer) => {
      const [place] = placesOf(base, pointer)
      return withEvery(anchoring, pointer, place && valueAt(base, place))
    },
    gentle(tool, input),
  )
  const isCapped = tool.cost !== undefined && tool.takesCap
  if (!isCapped && !tool.declared?.replay) return withIds
  const replayKey = 'idempotencyKey' in withIds ? newMarker() : undefined
  return withValue({ ...withIds, ...(isCapped && { maxCredits: tool.cost }) }, ['idempotencyKey'], replayKey)
}

/** Runs the cases, and counts them. Running out of a quota or of credits ends them early. */
async function tally(cases: (ran: () => void) => Promise<void>, note: string): Promise<string> {
  let count = 0
  const outcome = await orSkip(() => cases(() => count++))
  if (count === 0 || outcome instanceof Unfinished)
    throw outcome ?? new Skip(`The schema gives the kit no ${note} input to send.`, 'contract')
  return `${counted(count, 'case')}.`
}

async function tryValidInputs(run: Run, tool: Tool, ran: () => void): Promise<void> {
  const { owner, permissions } = run
  assertMayVary(tool)
  permissions.assertMayCall(tool)
  if (tool.kind === 'acting' && !tool.declared?.example) {
    throw new Skip('The kit writes generated inputs only with a tool whose example a contract gives.', 'contract')
  }
  const prepare = (): Promise<JsonObject> => owner.resources.inputFor(tool)
  const base = await prepare()
  const isCostly = tool.destructive || tool.openWorld || tool.cost !== undefined
  const mostSuccesses = tool.isPublic ? 1 : isCostly ? MOST_COSTLY : Infinity
  const count = Math.min(caseCount(run, tool), tool.kind === 'acting' ? MOST_WRITES : MOST_CASES)
  const seen = new Set<string>()
  let successes = 0
  let failure: Failure | undefined
  let shrinks = 0
  let stop: unknown

  const holds = async (generated: unknown): Promise<boolean> => {
    const text = isObject(generated) && JSON.stringify(anchored(tool, generated, base))
    const enough = failure
      ? shrinks >= (tool.isPublic ? 0 : MOST_SHRINKS)
      : seen.size >= count || successes >= mostSuccesses
    if (!text || seen.has(text) || stop || enough || tool.inputMistake(JSON.parse(text))) return true
    // Later checks of this run need credits too.
    if (seen.size > 0 && tool.cost && permissions.creditsLeft < 6 * tool.cost) return true
    seen.add(text)
    if (failure) shrinks++
    try {
      const reply = await callVaried(run, tool, anchored(tool, generated as JsonObject, await prepare()), base)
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
  await fc.check(fc.asyncProperty(arbitraryFor(tool.input), holds), {
    seed: run.setting.seed,
    numRuns: tool.isPublic ? examples.length : 100,
    examples,
  })
  if (failure ?? stop) throw failure ?? stop
}

async function tryInvalidInputs(run: Run, tool: Tool, ran: () => void): Promise<void> {
  assertMayVary(tool)
  const base = await run.owner.resources.inputFor(tool)
  const shuffle = <T>(items: T[]): T[] =>
    fc.sample(fc.shuffledSubarray(items, { minLength: items.length }), { seed: run.setting.seed, numRuns: 1 })[0] ?? []
  // A call without its cap, or with a huge one, could spend more than the target allows.
  const uncapped = ({ maxCredits }: JsonObject): boolean => maxCredits !== base.maxCredits
  // A destructive tool that lacks its id might take that for "all of them".
  const unaimed = (input: JsonObject): boolean =>
    tool.destructive && Object.keys(tool.ids).some((at) => placesOf(input, at).length < placesOf(base, at).length)
  const edges = invalidEdges(tool, base, shuffle).filter(({ input }) => !uncapped(input) && !unaimed(input))
  let doubt: Warning | undefined
  const count = caseCount(run, tool)
  const isPromised = ({ isPastBound }: InvalidInput): boolean => isPastBound && tool.declared?.input !== undefined
  for (const edge of edges.filter((edge, index) => index < count || isPromised(edge))) {
    const { kind, flaw, input } = edge
    const reply = await callVaried(run, tool, input, base)
    ran()
    if (succeeded(reply) && !tool.declared?.input && FORGIVABLE_FLAWS.test(kind)) {
      doubt ??= new Warning(`a refusal of ${flaw}, unless the server means to mend it`, reply)
      continue
    }
    demand(!succeeded(reply), `a refusal of ${flaw}`, reply)
    demandSoundAnswer(run, tool, reply)
    // A call that is refused for its price, say, has got past the bound.
    const isForInput = hasCode(run.contract, reply, 'invalid_arguments') !== false || reply.status === 413
    demand(isForInput || !isPromised(edge), `invalid_arguments for ${flaw}`, reply)
  }
  if (doubt) throw doubt
}

export const propertyChecks = withTraits({ isOneRequest: true }, [
  defineChecks(
    {
      id: 'tools.invalid-input',
      rule: 'Input one step outside the schema, and past each bound of a declared one, is refused under status 200.',
    },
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
])
