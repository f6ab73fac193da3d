import type { Definition, ToolRule, Validator } from '../definition/definition.js'
import { type JsonObject, parsePointer } from '../definition/json.js'
import { withImplied } from '../definition/scopes.js'
import { LintelError } from '../store/errors.js'
import type { Context, Hooks, Owns, PaidContext, Service } from './service.js'
import { type UntrustedPlaces, untrustedPlacesOf } from './untrusted-places.js'

type AnyRefusals = Record<string, never>

/** The one shape that plain, staged and paid handlers are brought to. */
export interface Stages {
  cost?(input: JsonObject, context: Context<AnyRefusals>): unknown
  prepare?(input: JsonObject, context: Context<AnyRefusals>): unknown
  commit(input: JsonObject, context: Context<AnyRefusals> | PaidContext<AnyRefusals>, prepared: unknown): unknown
}

export interface Handlers extends Hooks {
  tools: Record<string, Stages | Stages['commit'] | undefined>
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
}

export function handlersOf(service: Service): Handlers {
  return service.handlers as Handlers
}

/** The tool's stages, or a sentence that says what is wrong with its handler. */
function stagesOf(name: string, rule: ToolRule, handlers: Handlers): Stages | string {
  const handler = Object.hasOwn(handlers.tools, name) ? handlers.tools[name] : undefined
  const stages = typeof handler === 'function' ? { commit: handler } : handler
  if (typeof stages?.commit === 'function' && (!rule.paid || typeof stages.cost === 'function')) return stages
  const shape = rule.paid ? `${name}: { cost, commit }` : `${name}(input, context)`
  if (handler === undefined) return `The tool ${name} has no handler. Add ${shape} to the service's tools.`
  return rule.paid
    ? `The tool ${name} is paid, so its handler needs two functions. Write it as ${shape}.`
    : `The handler of ${name} is neither a function nor has a commit function. Write it as ${shape}.`
}

function scopesSatisfying(needed: string, definition: Definition): string[] {
  return Object.keys(definition.scopes).filter((scope) => withImplied(definition, [scope]).includes(needed))
}

export function gatherTools(service: Service): Map<string, Tool> {
  const { definition, validators } = service
  const tools = new Map<string, Tool>()
  const problems: string[] = []
  for (const { name, outputSchema = {} } of definition.listing) {
    const rule = definition.tools[name] as ToolRule
    const stages = stagesOf(name, rule, handlersOf(service))
    if (typeof stages === 'string') {
      problems.push(stages)
      continue
    }
    const { input, output } = validators[name] as Service['validators'][string]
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
      untrustedPlaces: untrustedPlacesOf(rule),
    })
  }
  if (problems.length > 0) throw new LintelError('setup', problems.join('\n'))
  return tools
}

/** An account with no plan, or with one that the spec has dropped, has the first. */
export function planInForce(plan: string | null, { plans }: Definition): string | null {
  return plan !== null && plans.includes(plan) ? plan : (plans[0] ?? null)
}
