import type { Definition, ToolRule } from '../../definition/definition.js'
import {
  placeholdersIn,
  templatesOf,
  templatesOfCall,
  type UpstreamCall,
  type UpstreamRule,
  variablesIn,
} from '../../definition/upstreams.js'
import { Shares } from '../../store/fairness/shares.js'
import { MEMORY_PER_LOAD } from '../fairness/places.js'
import { outageRefusal } from '../refusal.js'
import type { Stages } from '../tools.js'
import { type AddressOf, addressOf, assertVariablesSet } from './address.js'
import type { Ask } from './answer.js'
import type { Setting } from './failures.js'
import { askRest } from './rest/ask.js'
import { stagesOver } from './stages.js'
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
  if (rule.kind === 'mcp') {
    const { McpUpstream } = await import('./mcp/upstream.js')
    return new McpUpstream(definition, rule, address, transport)
  }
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
    overloaded: outageRefusal('overloaded', definition),
  }
}

/** Reads the environment, and throws if it lacks something. No upstream is called before a tool is. */
export async function openUpstreams(parts: Parts): Promise<Upstreams> {
  const { upstreams, tools, documents } = parts.definition
  const used = new Set(Object.values(tools).map(({ upstream }) => upstream?.name))
  const memory = new Shares(MEMORY_PER_LOAD)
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
      return { ...stagesOver(ask, setting, output !== undefined, memory), cost: () => paid?.exampleCost }
    },
    async close() {
      await Promise.all([...connected.values()].map((one) => one.close()))
    },
  }
}
