import { isDeepStrictEqual } from 'node:util'
import type { ToolRule } from '../../definition/definition.js'
import { needsHandler, needsNoCode, needsOwns, takesCost } from '../../definition/handlers.js'
import { filterEntries } from '../json.js'
import type { Schema } from '../json-schema.js'
import type { Model, ToolModel } from '../model.js'
import { placeholdersOf } from '../sentences.js'
import { docComment, propertyKey, stemsOf } from './print.js'
import { declareTypes, withDefaultsFilled } from './types.js'

type Tool = ToolModel & { stem: string; rule: ToolRule }

/** In characters of their schemas' JSON. Types are slow to write and to check, and no handler needs those of such tools. */
const MOST_TYPED_WITHOUT_HANDLER = 200_000
const LOOSE_TYPES = '{ input: Record<string, unknown>; output: any }'

const WHOLE_SERVICE = `

/** No tool needs a handler, so this is the whole service. */
export default defineService({})`

/** service.ts: the types that a service's handlers are held to, and `defineService`. */
export async function emitService(model: Model): Promise<string> {
  const tools = stemsOf(model.tools).map((tool) => ({ ...tool, rule: model.rules.tools[tool.name] as ToolRule }))
  const handled = tools.filter(({ rule }) => mayHaveHandler(rule))
  const typed = fitsTypes(tools.filter(({ rule }) => !mayHaveHandler(rule))) ? tools : handled
  const schemas: Record<string, Schema> = Object.fromEntries(typed.flatMap(namedSchemas))
  const resources = Object.keys(model.rules.resources).map((name) => JSON.stringify(name))
  const prepared = handled
    .filter(({ kind, rule }) => kind === 'acting' && !rule.upstream)
    .map(({ stem }) => `${stem}Prepared`)
  const typeList = (suffix: string): string =>
    prepared.length > 0 ? `<\n${prepared.map((name) => `  ${name}${suffix}`).join(',\n')}\n>` : ''

  return `import type * as Lintel from 'lintel'
import { definition } from './definition.js'
import { validators } from './validators.js'

${await declareTypes(schemas)}

/** The kinds of thing that ids stand for. */
export type Resource = ${resources.join(' | ') || 'never'}

${typed.map((tool) => aliases(tool, schemas, model)).join('\n')}

/** Each tool's input as a client sends it, and its output. */
export type Tools = {
${tools.map((tool) => `  ${propertyKey(tool.name)}: ${typed.includes(tool) ? typesOf(tool) : LOOSE_TYPES}`).join('\n')}
}

/** Each type parameter is what a tool's \`prepare\` returns. \`defineService\` infers them. */
export interface Handlers${typeList(' = unknown')} extends Lintel.Hooks<Tools, ${refusals(model.rules.files?.errors ?? [], model) ?? 'Record<never, never>'}> {
  ${toolsMember(handled)}${owns(model)}
}

// The defaults are \`any\` because a call with a mistake falls back to them, and any other type would hide that mistake.
export function defineService${typeList(' = any')}(handlers: Handlers${typeList('')}): Lintel.Service<Tools> {
  return { definition, validators, handlers, generatedUrl: import.meta.url }
}${needsNoCode(model.rules) ? WHOLE_SERVICE : ''}`
}

function fitsTypes(tools: readonly Tool[]): boolean {
  let room = MOST_TYPED_WITHOUT_HANDLER
  return tools.every(({ input, output }) => {
    room -= JSON.stringify([input, output]).length
    return room >= 0
  })
}

const typesOf = ({ stem }: Tool): string => `{ input: ${stem}Arguments; output: ${stem}Output }`

/** `Input` is what the handler gets, with defaults filled in; `Arguments` is what a caller sends. */
function namedSchemas({ stem, input, output }: Tool): [string, Schema][] {
  const filled = withDefaultsFilled(input)
  const named: [string, Schema][] = [[`${stem}Input`, filled]]
  if (!isDeepStrictEqual(filled, input)) named.push([`${stem}Arguments`, input])
  if (output) named.push([`${stem}Output`, output])
  return named
}

function aliases({ stem, errors, rule }: Tool, declared: Record<string, Schema>, model: Model): string {
  const own = refusals(
    errors.filter((code) => Object.hasOwn(model.spec.errors, code)),
    model,
  )
  const types = {
    [`${stem}Arguments`]: `${stem}Input`,
    [`${stem}Output`]: 'Lintel.Content',
    ...(mayHaveHandler(rule) && { [`${stem}Refusals`]: `Lintel.CommonRefusals<Resource>${own ? ` & ${own}` : ''}` }),
  }
  return Object.entries(filterEntries(types, (_, name) => !declared[name]))
    .map(([name, type]) => `export type ${name} = ${type}`)
    .join('\n')
}

function refusals(codes: readonly string[], { rules }: Model): string | undefined {
  const members = codes.map((code) => {
    const values = placeholdersOf(rules.sentences[code] ?? '').map((name) => `${name}: Lintel.SentenceValue`)
    return `${code}: ${values.length > 0 ? `{ ${values.join('; ')} }` : 'undefined'}`
  })
  return members.length > 0 ? `{ ${members.join('; ')} }` : undefined
}

/** A paid tool with an upstream may be given its `cost`. */
const mayHaveHandler = (rule: ToolRule): boolean => needsHandler(rule) || takesCost(rule)

function toolsMember(handled: readonly Tool[]): string {
  if (handled.length === 0) return 'tools?: Record<string, never>'
  const mark = handled.some(({ rule }) => needsHandler(rule)) ? '' : '?'
  return `tools${mark}: {\n${handled.map(handler).join('\n')}\n  }`
}

const handler = (tool: Tool): string =>
  `${docComment(tool.description, '    ')}\n    ${propertyKey(tool.name)}${tool.rule.upstream ? '?' : ''}: ${handlerType(tool)}`

function handlerType({ stem, rule }: Tool): string {
  const types = `${stem}Input, ${stem}Output, ${stem}Refusals`
  if (rule.upstream) return `Pick<Lintel.PaidHandler<${types}, never>, 'cost'>`
  if (rule.kind === 'reading') return `Lintel.Handler<${types}>`
  if (!rule.paid) return `Lintel.Handler<${types}> | Lintel.StagedHandler<${types}, ${stem}Prepared>`
  if (rule.metered) return `Lintel.MeteredHandler<${types}, ${stem}Prepared>`
  return `Lintel.${takesCost(rule) ? 'PaidHandler' : 'PricedHandler'}<${types}, ${stem}Prepared>`
}

function owns({ rules }: Model): string {
  const elsewhere = Object.keys(filterEntries(rules.resources, needsOwns))
  if (elsewhere.length === 0) return ''
  const members = elsewhere.map((name) => `    ${propertyKey(name)}: Lintel.Owns\n`).join('')
  return `\n  /** Whether the caller may use an id, for each resource without a table. */\n  owns: {\n${members}  }`
}
