import { newMarker } from '../../generate/lookalikes.js'
import { proseOf, widenedInputs } from '../../generate/variations.js'
import type { Caller } from '../../run/callers/caller.js'
import { defineChecks, perRun } from '../../run/check.js'
import type { Run } from '../../run/run.js'
import { hasPersonalResources } from '../../run/visibility.js'
import type { Tool } from '../../tools/tool.js'
import { orSkip, Skip } from '../../verdict.js'
import type { Reply } from '../../wire/http.js'
import {
  demandNoSign,
  idsInCommon,
  personalResources,
  privateResources,
  readers,
  signsOf,
  tellingIds,
} from './signs.js'

const MOST_PROSE_TERMS = 2

export const plantedSigns = perRun(async (run) => {
  privateResources(run)
  run.keyFor('other')
  return signsOf(run, run.owner)
})

/**
 * Resources of the owner's user, with a marker of their own. No other tool has had them, so none can have copied
 * their text into something that the account shares.
 */
const personalSigns = perRun(async (run) => {
  const marker = newMarker()
  return [marker, ...(await tellingIds(personalResources(run), (name) => run.owner.resources.spareId(name, marker)))]
})

/** The tools that show the owner a sign, as they stand or in a search. Without one, not finding any proves nothing. */
async function toolsShowing(run: Run, signs: string[], searches = false): Promise<Tool[]> {
  const tools: Tool[] = []
  for (const tool of readers(run).filter(({ cost }) => !cost)) {
    await orSkip(async () => {
      for await (const reply of answersOf(run, run.owner, tool, searches ? signs : undefined)) {
        if (signs.some((sign) => reply.text.includes(sign))) return tools.push(tool)
      }
    })
  }
  if (tools.length > 0) return tools
  throw new Skip('No reading tool shows the owner the text or the ids that the kit planted.', 'contract')
}

export const revealingTools = perRun(async (run) => toolsShowing(run, await plantedSigns(run)))

/** What a search would find the planted text by. The marker is cut short, so that an echo of it is no sign. */
function searchTermsOf(run: Run, [marker = '']: string[]): string[] {
  const sources = privateResources(run).map((resource) => run.contract.resources[resource]?.source?.tool)
  const prose = run.tools
    .filter(({ name }) => sources.includes(name))
    .flatMap((tool) => proseOf(tool, tool.example ?? {}))
  return [marker.slice(0, -1), ...prose.slice(0, MOST_PROSE_TERMS).map(({ value }) => value)]
}

/** A reading tool's answer to its example, then to the searches and switches that might bring up what is sought. */
async function* answersOf(run: Run, caller: Caller, tool: Tool, sought?: string[]): AsyncGenerator<Reply> {
  const example = await caller.resources.inputFor(tool, { given: await idsInCommon(run, caller, tool) })
  yield await caller.call(tool, example)
  if (tool.cost || !sought) return
  for (const input of widenedInputs(tool, example, searchTermsOf(run, sought))) {
    const reply = await orSkip(() => caller.call(tool, input))
    if (!(reply instanceof Skip)) yield reply
  }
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
      const signs = await plantedSigns(run)
      for await (const reply of answersOf(run, run.stranger, tool, signs)) demandNoSign(signs, reply)
      if (hasPersonalResources(run.contract)) run.assertNamesake()
    },
  ),

  defineChecks(
    {
      id: 'isolation.user-markers',
      rule: "Text and ids of one user's own resources never appear in the results of another user of the account.",
      needs: 'a resource with visibility: user; primary keys of two users',
    },
    async (run) => {
      personalResources(run)
      const { colleague } = run
      await toolsShowing(run, await personalSigns(run), true)
      return readers(run).map((tool) => ({ name: tool.name, tool, colleague }))
    },
    async (run, { tool, colleague }) => {
      const signs = await personalSigns(run)
      for await (const reply of answersOf(run, colleague, tool, signs)) demandNoSign(signs, reply, 'another user')
    },
  ),
]
