import { newMarker } from '../generate/lookalikes.js'
import { proseOf, widenedInputs } from '../generate/variations.js'
import type { Tool } from '../run/catalog.js'
import { defineCheck, defineChecks, perRun } from '../run/check.js'
import type { Run } from '../run/run.js'
import { advise, demand, orSkip, Skip } from '../run/verdict.js'
import type { Reply } from '../wire/http.js'
import { answerIn } from '../wire/messages.js'
import { privateResources } from './isolation.js'

const ROUNDS = 8
const MOST_PROSE_TERMS = 2
// A shorter id could appear in anybody's results by chance.
const SHORTEST_TELLING_ID = 12

/** Makes one of each private resource, and gives what only its owner should ever see. */
const plantedSigns = perRun(async (run) => {
  const { resources } = run.owner
  run.keyFor('other')
  const ids = []
  for (const resource of privateResources(run)) ids.push(await orSkip(() => resources.readingId(resource)))
  if (ids.every((id) => id instanceof Skip)) throw ids[0]
  const found = ids.flatMap((id) => (id instanceof Skip ? [] : [String(id)]))
  return [resources.marker, ...found.filter((id) => id.length >= SHORTEST_TELLING_ID)]
})

function readers(run: Run): Tool[] {
  return run.tools.filter((tool) => tool.kind === 'reading' && tool.listed && (tool.declared || !tool.guessed))
}

function demandNoSign(signs: string[], reply: Reply): void {
  const leaked = signs.find((sign) => reply.text.includes(sign))
  demand(!leaked, `nothing of the primary account, but it shows ${leaked}`, reply)
}

/** The tools that show the owner a sign. Without one, not finding any proves nothing. */
const revealingTools = perRun(async (run) => {
  const signs = await plantedSigns(run)
  const tools: Tool[] = []
  for (const tool of readers(run).filter(({ cost }) => !cost)) {
    const reply = await orSkip(() => run.owner.callExample(tool))
    if (!(reply instanceof Skip) && signs.some((sign) => reply.text.includes(sign))) tools.push(tool)
  }
  if (tools.length > 0) return tools
  throw new Skip('No reading tool shows the owner the text or the ids that the kit planted.', 'contract')
})

/** What a search would find the planted text by. The marker is cut short, so that an echo of it is no sign. */
function searchTermsOf(run: Run): string[] {
  const sources = privateResources(run).map((resource) => run.contract.resources[resource]?.source?.tool)
  const prose = run.tools
    .filter(({ name }) => sources.includes(name))
    .flatMap((tool) => proseOf(tool, tool.example ?? {}))
  return [run.owner.resources.marker.slice(0, -1), ...prose.slice(0, MOST_PROSE_TERMS).map(({ value }) => value)]
}

const needs = 'a private resource; keys.other'

export const markerChecks = [
  defineChecks(
    { id: 'isolation.markers', rule: "Text and ids of one account never appear in another account's results.", needs },
    async (run) => {
      await revealingTools(run)
      return readers(run)
    },
    async (run, tool) => {
      const { stranger } = run
      const signs = await plantedSigns(run)
      demandNoSign(signs, await stranger.callExample(tool))
      if (tool.cost) return
      for (const input of widenedInputs(tool, await stranger.resources.inputFor(tool), searchTermsOf(run))) {
        const reply = await orSkip(() => stranger.call(tool, input))
        if (!(reply instanceof Skip)) demandNoSign(signs, reply)
      }
    },
  ),

  defineCheck(
    {
      id: 'isolation.session',
      rule: "One account's session id shows nothing of it to another account's key. A warning.",
      needs: `${needs}; sessions`,
    },
    async (run) => {
      const { client, owner, stranger, target } = run
      if (!(await client.session({ key: target.key })).id) throw new Skip('The server has no sessions.', 'contract')
      const signs = await plantedSigns(run)
      for (const tool of await revealingTools(run)) {
        const input = await owner.resources.inputFor(tool)
        // A session of its own, as a server may end one that it sees misused.
        const reply = await stranger.call(tool, input, { session: await client.open({ key: target.key }) })
        const leaked = signs.find((sign) => reply.text.includes(sign) && !reply.request.body?.includes(sign))
        advise(!leaked, `nothing of the session's account, but it shows ${leaked}`, reply)
      }
    },
  ),

  defineCheck(
    {
      id: 'isolation.concurrent',
      rule: 'Two accounts that call at the same moment, with the same request id, each get their own answer.',
      needs,
    },
    async (run) => {
      const { owner, stranger } = run
      const signs = await plantedSigns(run)
      const tools = await revealingTools(run)
      for (let round = 0; round < ROUNDS; round++) {
        const tool = tools[round % tools.length] as Tool
        const ownInput = await owner.resources.inputFor(tool)
        const otherInput = await stranger.resources.inputFor(tool)
        const id = newMarker()
        const calls = [() => owner.call(tool, ownInput, { id }), () => stranger.call(tool, otherInput, { id })]
        // Either may be the one that is overtaken.
        const swapped = Math.floor(round / tools.length) % 2 === 1
        const replies = await Promise.all((swapped ? calls.toReversed() : calls).map((call) => call()))
        const [own, other] = (swapped ? replies.toReversed() : replies) as [Reply, Reply]
        demandNoSign(signs, other)
        demand(!own.text.includes(stranger.resources.marker), 'nothing of the other account', own)
        for (const reply of replies) demand(answerIn(reply, id), `an answer with id ${id}`, reply)
      }
      return `${ROUNDS} pairs of calls.`
    },
  ),
]
