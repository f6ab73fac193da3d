import type { Definition, ToolRule } from '../../definition/definition.js'
import type { JsonObject } from '../../definition/json.js'
import {
  placeholdersIn,
  templatesOf,
  templatesOfCall,
  type UpstreamCall,
  type UpstreamRule,
  variablesIn,
} from '../../definition/upstreams.js'
import { scrubberFor } from '../scrub.js'
import type { Stages } from '../tools.js'
import { type AddressOf, addressOf, assertVariablesSet } from './address.js'
import { type Ask, type Caller, type Trip, type UpstreamAnswer, UpstreamFailure } from './answer.js'
import { type Setting, Verdict } from './failures.js'
import { askRest } from './rest/ask.js'
import { type Environment, variableIn } from './templates.js'
import { Transport } from './transport.js'

interface Parts extends Pick<Setting, 'challenges' | 'log'> {
  definition: Definition
  environment: Environment
}

interface Connected {
  askFor(tool: string, call: UpstreamCall): Ask
  close(): Promise<void>
}

export interface Upstreams {
  stagesOf(tool: string): Stages
  close(): Promise<void>
}

/** A shorter value, such as a version, is no secret and would garble a message. */
const SHORTEST_SECRET = 8

async function connect(name: string, rule: UpstreamRule, { definition, environment }: Parts): Promise<Connected> {
  const address: AddressOf = addressOf(name, rule, environment)
  const transport = new Transport(rule.maxReplyBytes)
  // MCP upstreams: for `rule.kind === 'mcp'`, import ./mcp/ here and return its own Connected.
  return {
    askFor(tool, call) {
      if (call.kind !== 'rest') throw new Error(`The upstream ${name} is no REST API.`)
      return askRest(tool, call, { definition, environment, address, transport })
    },
    close: async () => transport.close(),
  }
}

function settingOf(tool: string, call: UpstreamCall, { definition, environment, ...parts }: Parts): Setting {
  const rule = definition.tools[tool] as ToolRule
  const upstream = definition.upstreams[call.name] as UpstreamRule
  const templates = [...templatesOf(upstream), ...templatesOfCall(call)]
  assertVariablesSet(templates, call.name, environment)
  const hasOwnCredential = templates.slice(1).flatMap(variablesIn).length > 0
  return {
    ...parts,
    tool,
    rule,
    upstream,
    ownedIds: rule.ids.filter(({ resource }) => definition.resources[resource]?.ownedBy === 'upstream'),
    sendsOnlyCallersToken: templates.flatMap(placeholdersIn).includes('credential') && !hasOwnCredential,
    secrets: templates
      .flatMap(variablesIn)
      .map((name) => variableIn(environment, name))
      .filter((value) => value.length >= SHORTEST_SECRET),
    phrases: definition.phrases,
  }
}

/** Lintel's own fields stay here, unless the spec places them. */
function senderOf({ paid, replayMs, upstream }: ToolRule): (input: JsonObject) => JsonObject {
  const placed = upstream?.kind === 'rest' ? upstream.placements.map(({ field }) => field) : []
  const added = [paid && 'maxCredits', (paid || replayMs !== undefined) && 'idempotencyKey']
  const kept = added.filter((field) => field && !placed.includes(field))
  if (kept.length === 0) return (input) => input
  return (input) => Object.fromEntries(Object.entries(input).filter(([field]) => !kept.includes(field)))
}

function stagesOver(ask: Ask, setting: Setting, hasOutput: boolean): Stages {
  const trips = new WeakMap<Caller, Trip>()
  const toSend = senderOf(setting.rule)
  return {
    async prepare(input, context) {
      const trip: Trip = { effect: 'none' }
      trips.set(context, trip)
      const answer = await ask(toSend(input), context, trip)
      trip.effect = 'done'
      return answer
    },
    commit(_input, context, prepared) {
      const { output, blocks } = prepared as UpstreamAnswer
      if (!hasOutput) return blocks
      context.attach(...blocks)
      return output
    },
    refusalFor(error, input, context) {
      const trip = trips.get(context)
      if (!trip) return undefined
      const verdict = new Verdict(setting, context, trip)
      if (error instanceof UpstreamFailure) return verdict.of(error.failure)
      // The deadline, an output that does not fit, or the database at the commit.
      const reason = scrubberFor([input, context.credential])(error instanceof Error ? error.message : String(error))
      return verdict.of({ kind: 'unreadable', reason })
    },
  }
}

/** Reads the environment, and throws if it lacks something. No upstream is called before a tool is. */
export async function openUpstreams(parts: Parts): Promise<Upstreams> {
  const { upstreams, tools, documents } = parts.definition
  const used = new Set(Object.values(tools).map(({ upstream }) => upstream?.name))
  const connected = new Map<string, Connected>()
  for (const [name, rule] of Object.entries(upstreams)) {
    if (used.has(name)) connected.set(name, await connect(name, rule, parts))
  }
  return {
    stagesOf(tool) {
      const call = tools[tool]?.upstream as UpstreamCall
      const setting = settingOf(tool, call, parts)
      const ask = (connected.get(call.name) as Connected).askFor(tool, call)
      const { output, paid } = documents.contract.tools[tool] as { output?: object; paid?: { exampleCost: number } }
      // Unless the service has a `cost` function, every call costs what the example does.
      return { ...stagesOver(ask, setting, output !== undefined), cost: () => paid?.exampleCost }
    },
    async close() {
      await Promise.all([...connected.values()].map((one) => one.close()))
    },
  }
}
