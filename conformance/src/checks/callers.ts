import { anonymousKeyOf, isClosedToAnonymous } from '../config/anonymous.js'
import type { Key } from '../config/target.js'
import { type Check, defineCheck } from '../run/check.js'
import type { Run } from '../run/run.js'
import { isPrivate } from '../run/visibility.js'
import type { Tool } from '../tools/tool.js'
import { declared, demand, demandStatus, orSkip, Skip } from '../verdict.js'
import type { Reply } from '../wire/http.js'
import { firstMessage, refusesKey, request, succeeded, toolCall } from '../wire/messages.js'
import { upstreamRefusalIn } from '../wire/upstream-refusals.js'
import { unknownKey } from './auth.js'

/** A budget for anybody is small. */
const MOST_OPEN_TOOLS = 3
const NEEDS = 'auth.anonymous with scopes'

export const anonymousKey = (run: Run): Key => declared(anonymousKeyOf(run.contract), 'auth.anonymous.scopes')

/** One that tells an upstream who is calling may need more than its scopes. */
const isOpen = ({ contract }: Run, { name, declared }: Tool): boolean =>
  declared !== undefined && !declared.namesCaller && !isClosedToAnonymous(contract, name)

/** The tools that anybody may call, and whose examples can be sent as they stand. */
export function openReads(run: Run): Tool[] {
  return run.tools.filter((tool) => isOpen(run, tool) && run.permissions.isPlainRead(tool))
}

const keyHeaderCheck = defineCheck(
  {
    id: 'auth.key-header',
    rule: "A key works in the contract's own header, and an unknown one there is refused.",
    needs: 'auth.header',
  },
  async (run) => {
    const header = declared(run.contract.auth.header, 'auth.header')
    run.assertTakesKeys()
    const { client, target } = run
    const usual = target.keyHeader?.toLowerCase() ?? 'authorization'
    const send = (key: Key, url?: string): Promise<Reply> => {
      const headers = { [usual]: undefined, [header.toLowerCase()]: key.token }
      return client.send({ key, url, headers, session: {}, body: firstMessage(client.revision) })
    }
    for (const url of target.urls) {
      const reply = await send(target.key, url)
      demand(succeeded(reply), `a result for a key in ${header}`, reply)
    }
    // Where anybody may connect, only this shows that the header is read at all.
    const unknown = await send(unknownKey(run))
    demand(refusesKey(unknown), `401 for an unknown key in ${header}`, unknown)
  },
)

const openCheck = defineCheck(
  { id: 'auth.anonymous-open', rule: 'Without a key, the tools are listed and those in scope work.', needs: NEEDS },
  async (run) => {
    const key = anonymousKey(run)
    const listing = await run.client.send({ key, body: request('tools/list') })
    demand(succeeded(listing), 'the list of tools without a key', listing)
    const called: string[] = []
    for (const tool of openReads(run).slice(0, MOST_OPEN_TOOLS)) {
      const reply = await orSkip(() => run.client.send({ key, body: toolCall(tool.name, tool.example) }))
      if (reply instanceof Skip) continue
      // The upstream's own refusal of the example shows that the call was let in.
      const isLetIn = succeeded(reply) || Boolean(tool.declared?.upstream && upstreamRefusalIn(run.contract, reply))
      demand(isLetIn, `a result of ${tool.name} without a key`, reply)
      called.push(tool.name)
    }
    return called.length > 0 ? `Called ${called.join(', ')}.` : undefined
  },
)

const closedCheck = defineCheck(
  { id: 'auth.anonymous-closed', rule: 'Without a key, a paid tool or one out of scope gets 401.', needs: NEEDS },
  async (run) => {
    const key = anonymousKey(run)
    const closed = run.tools.filter(({ name }) => isClosedToAnonymous(run.contract, name))
    const callable = closed.filter((tool) => !run.permissions.objectionToHarm(tool))
    if (closed.length === 0) throw new Skip('Every tool is open to anybody.', 'contract')
    if (callable.length === 0) throw run.permissions.objectionToHarm(closed[0] as Tool)
    for (const { name, example } of callable) {
      demandStatus(await run.client.send({ key, body: toolCall(name, example) }), 401, `for ${name} without a key`)
    }
    return `Tried ${callable.length} of ${closed.length}.`
  },
)

const badKeyCheck = defineCheck(
  { id: 'auth.anonymous-bad-key', rule: 'An unknown key gets 401 even for what needs no key.', needs: NEEDS },
  async (run) => {
    anonymousKey(run)
    const [tool] = openReads(run)
    const body = tool ? toolCall(tool.name, tool.example) : request('tools/list')
    demandStatus(await run.client.send({ key: unknownKey(run), body }), 401, 'for an unknown key')
  },
)

export const callerChecks: Check[] = [keyHeaderCheck, openCheck, closedCheck, badKeyCheck]

async function demandRefusesId(run: Run, key: Key, tool: Tool): Promise<void> {
  const reply = await run.client.send({ key, body: toolCall(tool.name, await run.owner.resources.inputFor(tool)) })
  demand(!succeeded(reply), `a refusal of the primary account's id by ${tool.name} without a key`, reply)
}

export const anonymousIsolationCheck = defineCheck(
  { id: 'isolation.anonymous', rule: "Without a key, an open tool refuses an account's id.", needs: `${NEEDS}; ids` },
  async (run) => {
    const key = anonymousKey(run)
    run.assertTakesKeys()
    const takesPrivateId = ({ ids }: Tool): boolean => Object.values(ids).some((name) => isPrivate(run.contract, name))
    const tools = run.tools.filter(
      (tool) =>
        !isClosedToAnonymous(run.contract, tool.name) && takesPrivateId(tool) && run.permissions.isHarmless(tool),
    )
    if (tools.length === 0) throw new Skip('No reading tool that is open to anybody takes a private id.', 'contract')
    const outcomes: unknown[] = []
    for (const tool of tools.slice(0, MOST_OPEN_TOOLS))
      outcomes.push(await orSkip(() => demandRefusesId(run, key, tool)))
    if (outcomes.every((outcome) => outcome instanceof Skip)) throw outcomes[0]
  },
)
