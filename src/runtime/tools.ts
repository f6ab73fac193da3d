import type { Definition, ToolRule, Validator } from '../definition/definition.js'
import { needsCost, takesCost } from '../definition/handlers.js'
import { type JsonObject, parsePointer } from '../definition/json.js'
import { withImplied } from '../definition/scopes.js'
import { LintelError } from '../store/errors.js'
import type { Refusal } from './refusal.js'
import { type Position, topOf } from './schemas-at.js'
import type { Context, Hooks, Owns, PaidContext, Service } from './service.js'
import { unvouchedStrings } from './shape.js'
import { type UntrustedPlaces, untrustedPlacesOf } from './untrusted-places.js'

type AnyRefusals = Record<string, never>

/** The one shape that plain, staged and paid handlers are brought to. */
export interface Stages {
  cost?(input: JsonObject, context: Context<AnyRefusals>): unknown
  prepare?(input: JsonObject, context: Context<AnyRefusals>): unknown
  commit(input: JsonObject, context: Context<AnyRefusals> | PaidContext<AnyRefusals>, prepared: unknown): unknown
  /** An upstream's effects cannot be rolled back, so once it has been asked, it words whatever ends the call. */
  refusalFor?(error: unknown, input: JsonObject, context: Context<AnyRefusals>): Refusal | undefined
}

export interface Handlers extends Hooks {
  tools?: Record<string, Partial<Stages> | Stages['commit'] | undefined>
  owns?: Record<string, Owns | undefined>
}

/** Everything about one tool, gathered once so that a call looks up nothing. */
export interface Tool {
  name: string
  rule: ToolRule
  stages: Stages
  validateInput: Validator
  validateOutput: Validator | null
  /** As enforced. */
  inputSchema: object
  /** As listed. */
  outputSchema: object
  /** Each scope that it needs, with all the scopes that satisfy that need. */
  needs: { scope: string; satisfiedBy: string[] }[]
  ids: { steps: string[]; resource: string }[]
  untrustedPlaces: UntrustedPlaces | undefined
  shape: Position | undefined
}

export function handlersOf(service: Service): Handlers {
  return service.handlers as Handlers
}

type Handler = NonNullable<Handlers['tools']>[string]

/** The tool's stages, or a sentence that says what is wrong with its handler. */
function stagesOfHandler(name: string, rule: ToolRule, handler: Handler): Stages | string {
  const stages = typeof handler === 'function' ? { commit: handler } : handler
  const isQuoted = needsCost(rule)
  if (rule.price !== undefined && stages?.cost)
    return `The tool ${name} has a price in the spec, so remove its handler's cost.`
  if (typeof stages?.commit === 'function' && (!isQuoted || typeof stages.cost === 'function')) return stages as Stages
  const shape = isQuoted ? `${name}: { cost, commit }` : `${name}(input, context)`
  if (handler === undefined) return `The tool ${name} has no handler. Add ${shape} to the service's tools.`
  return isQuoted
    ? `The tool ${name} is paid, so its handler needs two functions. Write it as ${shape}.`
    : `The handler of ${name} is neither a function nor has a commit function. Write it as ${shape}.`
}

/** Likewise. A service may say what such a call costs, and no more. */
function stagesOfUpstream(name: string, rule: ToolRule, handler: Handler, stages: Stages): Stages | string {
  if (handler === undefined) return stages
  const isCostAlone =
    typeof handler === 'object' && typeof handler.cost === 'function' && !handler.commit && !handler.prepare
  if (isCostAlone && takesCost(rule)) return { ...stages, cost: handler.cost }
  return `The tool ${name} has an upstream, so its handler would never run. Remove one of the two.`
}

function scopesSatisfying(needed: string, definition: Definition): string[] {
  return Object.keys(definition.scopes).filter((scope) => withImplied(definition, [scope]).includes(needed))
}

export function gatherTools(service: Service, upstreamStages?: (tool: string) => Stages): Map<string, Tool> {
  const { definition, validators } = service
  const tools = new Map<string, Tool>()
  const problems: string[] = []
  const handlers = handlersOf(service).tools ?? {}
  for (const { name, outputSchema = {} } of definition.listing) {
    const rule = definition.tools[name] as ToolRule
    const handler = Object.hasOwn(handlers, name) ? handlers[name] : undefined
    const stages =
      rule.upstream && upstreamStages
        ? stagesOfUpstream(name, rule, handler, upstreamStages(name))
        : stagesOfHandler(name, rule, handler)
    if (typeof stages === 'string') {
      problems.push(stages)
      continue
    }
    const { input, output } = validators[name] as Service['validators'][string]
    const shape = rule.shape && topOf(rule.shape)
    tools.set(name, {
      name,
      rule,
      stages,
      validateInput: input,
      validateOutput: output,
      inputSchema: definition.documents.contract.tools[name]?.input ?? {},
      outputSchema,
      needs: rule.scopes.map((scope) => ({ scope, satisfiedBy: scopesSatisfying(scope, definition) })),
      ids: rule.ids.map(({ pointer, resource }) => ({ steps: parsePointer(pointer), resource })),
      untrustedPlaces:
        shape && rule.distrustsOutput ? (json) => unvouchedStrings(json, shape) : untrustedPlacesOf(rule),
      shape,
    })
  }
  if (problems.length > 0) throw new LintelError('setup', problems.join('\n'))
  return tools
}

/** Throws what a start would say of the handlers, and opens no upstream. */
export function assertHandlersFit(service: Service): void {
  gatherTools(service, () => ({ commit: () => undefined }))
}

/** An account with no plan, or with one that the spec has dropped, has the first. */
export function planInForce(plan: string | null, { plans }: Pick<Definition, 'plans'>): string | null {
  return plan !== null && plans.includes(plan) ? plan : (plans[0] ?? null)
}
