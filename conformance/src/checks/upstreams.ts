import type { Id } from '../config/target.js'
import { counted } from '../config/units.js'
import { absentIdLike } from '../generate/lookalikes.js'
import { withMarker } from '../generate/variations.js'
import { listOf, withEvery } from '../json.js'
import { defineChecks } from '../run/check.js'
import type { Run } from '../run/run.js'
import { demandSoundAnswer } from '../run/soundness.js'
import type { Tool } from '../tools/tool.js'
import { declared, demand, Failure, orSkip, Skip } from '../verdict.js'
import type { Reply } from '../wire/http.js'
import { succeeded } from '../wire/messages.js'
import { hasCode } from '../wire/sentences.js'
import { upstreamRefusalIn, upstreamTroubleIn } from '../wire/upstream-refusals.js'
import { compareAnswers } from './likeness.js'
import { demandUnchanged, STRAY_MARKER } from './snapshot.js'
import { assertMayFuzz } from './tools.js'

interface PassedId {
  name: string
  tool: Tool
  pointer: string
  resource: string
}

/** An API may call such an id malformed, where it would call a well-formed one unknown. */
const FOR_NO_SUCH_ID = ['not_found', 'invalid_arguments', 'upstream_refused']
const MOST_EXAMPLES = 5

/** A faulty server would take these to the whole collection, so an acting tool gets none of them. */
const UNAIMED = ['..', '.', '%2e%2e', 'a?b=1']
/** A faulty server would take these to the real id. */
const aimedAt = (id: Id): string[] => [`x/../${id}`, `x%2f..%2f${id}`, `${id}?x=1`, `${id}#x`]

function passedIds({ tools, contract }: Run): PassedId[] {
  const ids = tools.flatMap((tool) =>
    Object.entries(tool.ids)
      .filter(([, resource]) => tool.declared?.upstream ?? contract.resources[resource]?.ownedBy)
      .map(([pointer, resource]) => ({ name: tool.name + pointer, tool, pointer, resource })),
  )
  return declared(ids.length > 0 && ids, 'an id that goes to an upstream')
}

async function checkOddIds(run: Run, { tool, pointer, resource }: PassedId): Promise<string> {
  const { owner, contract } = run
  assertMayFuzz(tool)
  const base = await owner.resources.inputFor(tool)
  const real = await owner.resources.idFor(tool, resource)
  const input = tool.kind === 'acting' ? withMarker(tool, base, STRAY_MARKER) : base
  const ask = (id: Id): Promise<Reply> => owner.call(tool, withEvery(input, pointer, id))
  const oddIds = [...aimedAt(real), ...(tool.kind === 'reading' ? UNAIMED : [])]

  async function tryAll(): Promise<void> {
    for (const odd of oddIds) {
      const reply = await ask(odd)
      const expected = `not_found or invalid_arguments for the id ${JSON.stringify(odd)}`
      if (succeeded(reply)) {
        // An id that only filters a list may rightly give an empty one.
        const absent = run.target.ids[resource]?.absent ?? absentIdLike(real)
        const { difference } = await compareAnswers(
          async () => reply,
          () => ask(absent),
          [odd, absent],
        )
        demand(!difference, expected, reply, `a result, so the id may have changed the request's path: ${difference}`)
        continue
      }
      demandSoundAnswer(run, tool, reply)
      if (hasCode(contract, reply, 'upstream_limited'))
        throw new Skip('The upstream is limiting calls.', 'circumstance', reply)
      demand(!contract.errorCodes || FOR_NO_SUCH_ID.some((code) => hasCode(contract, reply, code)), expected, reply)
    }
  }
  await (tool.kind === 'acting' ? demandUnchanged(run, owner, resource, real, tryAll) : tryAll())

  const own = await owner.callExample(tool)
  if (!succeeded(own)) throw new Skip('The real id was refused too, so the others prove nothing.', 'circumstance', own)
  return `Tried ${counted(oddIds.length, 'id')}.`
}

export const oddIdCheck = defineChecks(
  {
    id: 'isolation.odd-id',
    rule: 'An id such as .., a?b=1 or x/../REAL_ID is refused, and reaches nothing else at the upstream.',
    needs: 'ids of a tool with an upstream',
  },
  passedIds,
  checkOddIds,
)

function toolCalledFor(run: Run, reply: Reply): unknown {
  return listOf(run.client.sendOf(reply)?.body).at(-1)?.params?.name
}

/** Each of the service's refusals is a proper answer. Nothing but refusals is what a wrong address gives. */
async function checkUpstream(run: Run, upstream: string): Promise<string> {
  const { contract, servedTools } = run
  const tools = run.tools.filter((tool) => tool.declared?.upstream === upstream)
  const served = (): Tool[] => tools.filter(({ name }) => servedTools.has(name))
  let obstacle = new Skip('No tool passes its calls to it.', 'contract')
  const readersFirst = tools.toSorted((a, b) => Number(a.kind === 'acting') - Number(b.kind === 'acting'))
  for (const tool of readersFirst.slice(0, MOST_EXAMPLES)) {
    const outcome = served().length === 0 && (await orSkip(() => run.owner.callExample(tool)))
    if (outcome instanceof Skip) obstacle = outcome
  }

  const refusals = run.client.refusals.filter((reply) => tools.some(({ name }) => name === toolCalledFor(run, reply)))
  const fail = (expected: string, reply: Reply, received?: string): never => {
    throw Object.assign(new Failure(expected, reply, received), { after: run.occasions.get(reply) })
  }
  for (const reply of refusals) {
    const trouble = upstreamTroubleIn(contract, reply)
    if (trouble) fail(`${upstream} to answer ${toolCalledFor(run, reply)}`, reply, trouble)
  }
  if (served().length > 0) return `${served().length} of its ${counted(tools.length, 'tool')} gave a result.`
  const refusal = refusals.find((reply) => upstreamRefusalIn(contract, reply))
  if (!refusal) throw obstacle
  return fail(
    `a result from some tool of ${upstream}. Is its address right, and does it know the kit's accounts?`,
    refusal,
  )
}

export const upstreamCheck = defineChecks(
  {
    id: 'tools.upstream',
    rule: 'Each upstream serves some call, and no call of the run finds it down, unreadable or closed to the server.',
    needs: 'upstreams',
  },
  ({ contract }) => {
    const names = Object.keys(contract.upstreams)
    return declared(names.length > 0 && names, 'upstreams')
  },
  checkUpstream,
)
