// What a caller can observe of a tool's upstream. An address, a header or a path is never part of that.
import type { Definition } from '../definition/definition.js'
import { namesTheCaller, placeholdersIn, type RestCall, templatesOf } from '../definition/upstreams.js'

type Rules = Pick<Definition, 'tools' | 'upstreams'>

/** Whether the tool's requests tell its upstream which account calls. */
export function tellsWhoCalls(tool: string, { tools, upstreams }: Rules): boolean {
  const call = tools[tool]?.upstream
  const upstream = call && upstreams[call.name]
  if (!upstream) return false
  const ofCall = call.kind === 'rest' ? placeholdersOf(call) : []
  return [...templatesOf(upstream).flatMap(placeholdersIn), ...ofCall].some(namesTheCaller)
}

/** Those that Lintel fills in. What a path takes from an input is the caller's own choice, whatever it is called. */
function placeholdersOf({ path, placements }: RestCall): string[] {
  const isPlaced = (name: string): boolean => placements.some((one) => one.in === 'path' && one.name === name)
  const ofValues = placements.flatMap(({ value = '' }) => placeholdersIn(value))
  return [...placeholdersIn(path).filter((name) => !isPlaced(name)), ...ofValues]
}

/** The upstreams that some tool calls, each with the names of its tools. */
export function toolsByUpstream({ tools }: Rules): Map<string, string[]> {
  const served = new Map<string, string[]>()
  for (const [name, { upstream }] of Object.entries(tools)) {
    if (!upstream) continue
    if (!served.has(upstream.name)) served.set(upstream.name, [])
    served.get(upstream.name)?.push(name)
  }
  return served
}

/** Whether its result is a reply that is passed on as one fenced text. */
export function givesFencedText({ name, output }: { name: string; output?: object }, { tools }: Rules): boolean {
  const call = tools[name]?.upstream
  return !output && call?.kind === 'rest' && call.fencesText
}
