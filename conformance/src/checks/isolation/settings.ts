import { type Setting, settingsOf } from '../../generate/variations.js'
import { leavesOf, withValue } from '../../json.js'
import { type Check, defineCheck, perRun } from '../../run/check.js'
import type { Run } from '../../run/run.js'
import { isPrivate } from '../../run/visibility.js'
import type { Tool } from '../../tools/tool.js'
import { demand, Failure, orSkip, QuotaSkip, Skip, Warning } from '../../verdict.js'
import type { Reply } from '../../wire/http.js'
import { outputOf, succeeded } from '../../wire/messages.js'
import { toolsUnderContract } from '../tools.js'
import { privateResources, readers, signsOf } from './signs.js'
import { zoneShift } from './times.js'

/** One value that the other account was shown. */
interface Sight {
  text: string
  reply: Reply
}

/** By tool and path. */
type View = Map<string, Sight>

interface Baseline {
  tools: Tool[]
  /** Two looks, which tell what changes by itself. */
  views: [View, View]
}

/** Which of a setting's two values is sent. Neither a counter nor two instances that take turns can follow it. */
const TURNS = [0, 1, 1, 0, 1, 0, 0, 1] as const

function sightsIn(tool: Tool, reply: Reply): [string, Sight][] {
  const leaves = succeeded(reply) ? leavesOf(outputOf(reply)) : []
  return leaves.map(([path, leaf]) => [[tool.name, ...path].join('/'), { text: JSON.stringify(leaf), reply }])
}

async function look(run: Run, tools: Tool[]): Promise<View> {
  const sights = []
  for (const tool of tools) sights.push(...sightsIn(tool, await run.stranger.callExample(tool)))
  return new Map(sights)
}

function callableTools(run: Run): Tool[] {
  return toolsUnderContract(run).filter((tool) => !run.permissions.objectionTo(tool))
}

/** Looking would only waste the other account's quota, if the owner's has no room for a call of each tool. */
function assertOwnerHasRoom(run: Run): void {
  const { pacer } = run.client
  const tools = callableTools(run).map(({ name }) => name)
  for (const [budget, amount] of pacer.chargesOf({ key: run.target.key, messages: tools.length, tools })) {
    const { isQuota, name, per } = budget.limit
    const room = pacer.allowanceOf(budget, 'check') * (per === 'key' ? run.owner.keys.length : 1)
    if (isQuota && room < amount) throw new QuotaSkip(`Needs keys with more of ${name}, to call each tool once.`)
  }
}

/** What the other account sees of its private resources. Shared ones may change with anybody's call. */
const baselineOf = perRun(async (run): Promise<Baseline> => {
  privateResources(run)
  assertOwnerHasRoom(run)
  const signs = await signsOf(run, run.stranger)
  const tools: Tool[] = []
  const sights = []
  for (const tool of readers(run).filter(({ cost }) => !cost)) {
    const reply = await orSkip(() => run.stranger.callExample(tool))
    if (reply instanceof Skip || !succeeded(reply)) continue
    const takesOwn = Object.values(tool.ids).some((resource) => isPrivate(run.contract, resource))
    if (!takesOwn && !signs.some((sign) => reply.text.includes(sign))) continue
    tools.push(tool)
    sights.push(...sightsIn(tool, reply))
  }
  if (tools.length === 0) throw new Skip('No reading tool shows the other account what is its own.', 'contract')
  return { tools, views: [new Map(sights), await look(run, tools)] }
})

/** Fails for a time that has surely moved to another zone, and returns a warning for one that may have. */
function judgeTimes({ views }: Baseline, view: View, occasion: string): Warning | undefined {
  let doubt: Warning | undefined
  for (const [place, { text, reply }] of view) {
    const before = views.map((earlier) => earlier.get(place)?.text ?? '')
    const shifts = before.map((earlier) => zoneShift(earlier, text))
    if (!shifts.every(Boolean)) continue
    const expected = `the other account's times to stay in their zone after ${occasion}`
    const received = `${place} went from ${before[0]} to ${text}`
    if (shifts.every((shift) => shift === 'certain')) throw new Failure(expected, reply, received)
    doubt ??= new Warning(expected, reply, received)
  }
  return doubt
}

/** The owner goes back and forth between two values, for as long as some value of the other account's follows. */
async function toggle(run: Run, baseline: Baseline, tool: Tool, setting: Setting): Promise<Warning | undefined> {
  const { owner } = run
  const occasion = `the primary account's ${setting.path.join('/')} in ${tool.name}`
  const firstViews: View[] = []
  let followers = [...baseline.views[0].keys()]
  let doubt: Warning | undefined
  for (const turn of TURNS) {
    const input = withValue(await owner.resources.inputFor(tool, { lean: true }), setting.path, setting.values[turn])
    if (!succeeded(await owner.callVarying(tool, [input]))) return doubt
    const view = await look(run, baseline.tools)
    doubt = judgeTimes(baseline, view, occasion) ?? doubt
    firstViews[turn] ??= view
    followers = followers.filter((place) => {
      const [now, same, opposite] = [view, firstViews[turn], firstViews[1 - turn]].map((seen) => seen?.get(place)?.text)
      return now !== undefined && now === same && now !== opposite
    })
    if (followers.length === 0) return doubt
  }
  const [one, other] = firstViews.map((view) => view.get(followers[0] as string))
  const received = `${followers[0]} is ${one?.text} after ${setting.values[0]}, and ${other?.text} after ${setting.values[1]}`
  demand(false, `the other account's answer not to follow ${occasion}`, other?.reply, received)
}

async function checkSettings(run: Run): Promise<string> {
  const baseline = await baselineOf(run)
  const tools = callableTools(run)
  for (const tool of tools.filter(({ name }) => !run.wants(`tools.examples:${name}`))) {
    await orSkip(() => run.owner.callExample(tool))
  }
  const doubts = []
  // Twice, as a pool may give the first look a connection that the owner never had.
  for (const _ of baseline.views) {
    doubts.push(judgeTimes(baseline, await look(run, baseline.tools), "the primary account's calls"))
  }
  for (const tool of tools.filter(({ destructive, openWorld }) => !destructive && !openWorld)) {
    for (const setting of settingsOf(tool)) doubts.push(await orSkip(() => toggle(run, baseline, tool, setting)))
  }
  const doubt = doubts.find((found) => found instanceof Warning)
  if (doubt) throw doubt
  return `Watched ${baseline.tools.map(({ name }) => name).join(', ')}.`
}

export const settingsCheck: Check = {
  ...defineCheck(
    {
      id: 'isolation.settings',
      rule: "One account's calls do not change the time zone, language or format of another account's answers.",
      needs: 'a private resource; keys.other',
    },
    checkSettings,
  ),
  // A setting that stays on a connection shows only against a look from before the first call that made it.
  prepare: baselineOf,
}
