import { newMarker } from '../generate/lookalikes.js'
import { variationsOf, withMarker } from '../generate/variations.js'
import type { JsonObject } from '../json.js'
import type { Caller } from '../run/callers/caller.js'
import { defineChecks } from '../run/check.js'
import type { Run } from '../run/run.js'
import type { Tool } from '../tools/tool.js'
import { declared, demand, orSkip, Skip } from '../verdict.js'
import type { Reply } from '../wire/http.js'
import { isRefusal, succeeded } from '../wire/messages.js'
import { hasCode } from '../wire/sentences.js'
import { differenceOf, likenessOfOutput } from './likeness.js'

interface Kept {
  input: JsonObject
  idempotencyKey: string
  reply: Reply
}

const AT_ONCE = 3

/** The replays of a paid tool are proved by the balance, unless there is no way to read that. */
function replayingTools({ tools, contract: { credits } }: Run): Tool[] {
  const replaysUnseen = credits?.idempotency && !credits.balance
  const replaying = tools.filter(({ declared: { paid, replay } = {} }) =>
    paid ? replaysUnseen && paid.price !== undefined : replay,
  )
  return declared(replaying.length > 0 && replaying, 'a free tool with replay')
}

/** With one key, since a replay belongs to its user, and keys that name none may be of several. */
function send(caller: Caller, tool: Tool, input: JsonObject, idempotencyKey: string, url?: string): Promise<Reply> {
  return caller.call(tool, { ...input, idempotencyKey }, { key: caller.key, url })
}

/** Inputs that nobody has sent yet, as far as the schema leaves room. The last is the example itself. */
async function newInputs(caller: Caller, tool: Tool): Promise<JsonObject[]> {
  const { idempotencyKey: _, ...base } = await caller.resources.freshInputFor(tool, { lean: true })
  return [...new Set([withMarker(tool, base, newMarker()), ...variationsOf(tool, base), base])]
}

async function firstCall(caller: Caller, tool: Tool): Promise<Kept> {
  let reply: Reply | undefined
  for (const input of await newInputs(caller, tool)) {
    const idempotencyKey = newMarker()
    reply = await send(caller, tool, input, idempotencyKey)
    if (succeeded(reply)) return { input, idempotencyKey, reply }
  }
  throw new Skip(`${tool.name} refused its example.`, 'circumstance', reply)
}

function demandSameResult(reply: Reply, first: Reply, expected: string): void {
  demand(succeeded(reply), expected, reply)
  const difference = differenceOf(likenessOfOutput(reply), likenessOfOutput(first))
  demand(!difference, expected, reply, difference)
}

async function otherInput(caller: Caller, tool: Tool, { input }: Kept): Promise<JsonObject | undefined> {
  const inputs = await orSkip(() => newInputs(caller, tool))
  return inputs instanceof Skip ? undefined : inputs.find((other) => JSON.stringify(other) !== JSON.stringify(input))
}

async function checkReplay(run: Run, tool: Tool): Promise<string | undefined> {
  const { owner, contract } = run
  const { urls } = run.target
  const first = await firstCall(owner, tool)
  const again = await send(owner, tool, first.input, first.idempotencyKey, urls.at(-1))
  demandSameResult(again, first.reply, 'the first result again')

  const other = await otherInput(owner, tool, first)
  if (!other) return 'The tool has no other arguments to try.'
  const reused = await send(owner, tool, other, first.idempotencyKey)
  const conflicts = isRefusal(reused) && hasCode(contract, reused, 'idempotency_conflict') !== false
  demand(conflicts, 'idempotency_conflict for other arguments under the same key', reused)

  // What others can see is made as seldom as will do.
  if (tool.isPublic) return undefined
  const key = newMarker()
  const twins = Array.from({ length: AT_ONCE }, (_, index) => send(owner, tool, other, key, urls[index % urls.length]))
  const [served, ...replayed] = (await Promise.all(twins)).filter((reply) => succeeded(reply))
  for (const reply of replayed) demandSameResult(reply, served as Reply, 'one result for calls at the same moment')
  return undefined
}

export const freeReplayCheck = defineChecks(
  {
    id: 'tools.replay',
    rule: "A free tool's idempotencyKey gives the first result, whether sent again or twice at once, and refuses other arguments.",
    needs: 'a tool with replay; allow.writes',
  },
  replayingTools,
  checkReplay,
)

export const freeReplayIsolationCheck = defineChecks(
  {
    id: 'isolation.free-replay',
    rule: "One account's idempotencyKey for a free tool means nothing to another.",
    needs: 'a tool with replay; keys.other; allow.writes',
  },
  replayingTools,
  async (run, tool) => {
    const { owner, stranger } = run
    const first = await firstCall(owner, tool)
    // With the same arguments, a replay and a call of its own could look alike.
    const input = await otherInput(stranger, tool, first)
    if (!input) throw new Skip('The tool has no other arguments to try.', 'contract')
    const reply = await send(stranger, tool, input, first.idempotencyKey)
    if (succeeded(reply)) return
    const underNewKey = await send(stranger, tool, input, newMarker())
    demand(!succeeded(underNewKey), 'a call of its own, as under a key that nobody has used', reply)
    throw new Skip("The other account's call is refused under any key.", 'circumstance', reply)
  },
)
