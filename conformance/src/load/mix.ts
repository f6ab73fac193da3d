import { repeatableTools } from '../checks/limits/probes.js'
import { SetupError } from '../config/document.js'
import type { Budget } from '../limits/budget.js'
import { soundsThrottled } from '../limits/throttling.js'
import type { Run } from '../run/run.js'
import type { Tool } from '../tools/tool.js'
import { Skip } from '../verdict.js'
import { isRefusal } from '../wire/messages.js'
import type { LoadOptions, Mix } from './options.js'
import { callsPlanned } from './pace.js'

/** One part of the mix. Without a tool, it is the cheapest request that the server takes. */
export interface Share {
  name: string
  weight: number
  tool?: Tool
}

const MOST_NAMES_SHOWN = 40

export async function sharesOf(run: Run, options: LoadOptions): Promise<Share[]> {
  return options.mix ? namedShares(run, options.mix) : defaultShares(run, callsPlanned(options))
}

/** Whether this many calls would take more of a quota than a burst may, without leave to use it up. */
export function overdraws(run: Run, budget: Budget, calls: number): boolean {
  const { limit } = budget
  if (!limit.isQuota || run.target.allow.exhaust?.includes(limit.name)) return false
  return budget.used + calls > run.client.pacer.allowanceOf(budget, 'burst')
}

function namedShares(run: Run, mix: Mix): Share[] {
  const listed = run.tools.filter((tool) => tool.listed)
  return [...mix].map(([name, weight]) => {
    const tool = listed.find((known) => known.name === name)
    if (!tool) throw new SetupError(`--mix names ${name}, which the server does not list. ${namesOf(listed)}`)
    const objection = run.permissions.objectionTo(tool)
    if (objection) throw cannotCall(name, objection.message)
    const removed = Object.entries(run.contract.resources).find(([, { remove }]) => remove === name)?.[0]
    if (removed) throw cannotCall(name, `It removes a ${removed}, so it works only once on each id.`)
    return { name, weight, tool }
  })
}

function namesOf(tools: Tool[]): string {
  const names = tools.slice(0, MOST_NAMES_SHOWN).map(({ name }) => name)
  return `It has ${names.join(', ') || 'no tools'}${tools.length > names.length ? ' and more' : ''}.`
}

export function cannotCall(name: string, reason: string): SetupError {
  return new SetupError(`--mix names ${name}, which the load cannot call. ${reason}`)
}

/** Each free reading tool that needs no id, as those make nothing and cost nothing. */
async function defaultShares(run: Run, calls: number): Promise<Share[]> {
  const sparesQuotas = (tools: string[]): boolean =>
    run.target.keys.primary
      .flatMap((key) => run.client.pacer.chargesOf({ key, messages: 1, tools }))
      .every(([budget]) => !overdraws(run, budget, calls))
  const reads = repeatableTools(run, (tool) => run.permissions.isPlainRead(tool) && sparesQuotas([tool.name]))
  const tools = reads.length > 1 ? await workingAmong(run, reads) : reads
  if (tools.length > 0) return tools.map((tool) => ({ name: tool.name, weight: 1, tool }))
  if (!sparesQuotas([]))
    throw new Skip('Needs allow.exhaust to name the quota that every request counts toward.', 'allow')
  const name = String(run.idleRequest().method)
  run.notes.push(`The load sends ${name}, as no tool suits it by default. Name some with --mix.`)
  return [{ name, weight: 1 }]
}

/** An input that no contract vouches for, or that a rule of the service may refuse, is tried once. If no tool takes its own, the load will show that. */
async function workingAmong(run: Run, tools: Tool[]): Promise<Tool[]> {
  const working: Tool[] = []
  const isSure = ({ declared }: Tool): boolean => declared?.example !== undefined && !declared.errors?.length
  for (const tool of tools) if (isSure(tool) || (await takesExample(run, tool))) working.push(tool)
  const others = tools.filter((tool) => !working.includes(tool)).map(({ name }) => name)
  if (working.length === 0) return tools.slice(0, 1)
  if (others.length > 0) run.notes.push(`The load leaves out what refused its example: ${others.join(', ')}.`)
  return working
}

async function takesExample(run: Run, tool: Tool): Promise<boolean> {
  try {
    const reply = await run.owner.call(tool, tool.example, { purpose: 'burst' })
    return !isRefusal(reply) || soundsThrottled(reply, run.contract)
  } catch (error) {
    run.progress.signal.throwIfAborted()
    return !(error instanceof Skip)
  }
}

/** Gives each item its share of the turns, spread evenly and in the same order on every run. */
export function rotation<Item extends { weight: number }>(items: Item[]): () => Item {
  const total = items.reduce((sum, { weight }) => sum + weight, 0)
  const entries = items.map((item) => ({ item, credit: 0 }))
  return () => {
    for (const entry of entries) entry.credit += entry.item.weight
    const chosen = entries.reduce((best, entry) => (entry.credit > best.credit ? entry : best))
    chosen.credit -= total
    return chosen.item
  }
}
