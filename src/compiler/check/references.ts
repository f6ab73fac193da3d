import type { Path, Report } from '../diagnostics.js'
import { own, parsePointer } from '../json.js'
import type { Schema } from '../json-schema.js'
import { unrolled } from '../schema/recursion.js'
import { schemasAt, typesOf } from '../schema/walk.js'
import type { Place, Spec, ToolSpec } from '../spec.js'
import { checkExample } from './example.js'
import type { ToolSchemas } from './schemas.js'

const ID_TYPES = ['string', 'integer']
const AMOUNT_TYPES = ['integer', 'number']

/** Checks that what scopes, tools, resources and credits say of one another is true. */
export function checkReferences(spec: Spec, schemas: ReadonlyMap<string, ToolSchemas>, report: Report): void {
  for (const [name, { implies }] of Object.entries(spec.scopes))
    checkScopes(implies, ['scopes', name, 'implies'], spec, report)
  for (const [name, tool] of Object.entries(spec.tools)) checkTool(name, tool, schemas.get(name) ?? {}, spec, report)

  const checkPlace = (place: Place | undefined, path: Path, types: readonly string[]): void => {
    if (!place || !report.expectDeclared([...path, 'tool'], place.tool, 'tools', spec.tools)) return
    const output = schemas.get(place.tool)?.output
    if (output) checkPointer(unrolled(output), place.at, types, [...path, 'at'], `the output of ${place.tool}`, report)
    else if (spec.tools[place.tool]?.output === undefined && !report.isDiscarded(['tools', place.tool, 'output'])) {
      report.add('pointer', [...path, 'tool'], `names ${place.tool}, which has no output schema. Give it one.`)
    }
  }
  checkPlace(spec.credits?.balance, ['credits', 'balance'], AMOUNT_TYPES)
  for (const [name, { source }] of Object.entries(spec.resources)) {
    if (source && 'tool' in source) checkPlace(source, ['resources', name, 'source'], ID_TYPES)
    checkRole(name, 'read', spec, report)
    checkRole(name, 'remove', spec, report)
  }
}

function checkScopes(scopes: readonly string[], path: Path, spec: Spec, report: Report): void {
  for (const [index, scope] of scopes.entries()) report.expectDeclared([...path, index], scope, 'scopes', spec.scopes)
}

function checkTool(name: string, tool: ToolSpec, schemas: ToolSchemas, spec: Spec, report: Report): void {
  const path = ['tools', name]
  checkScopes(tool.scopes, [...path, 'scopes'], spec, report)
  for (const key of ['paid', 'destructive', 'replay'] as const) {
    if (tool[key] && tool.kind === 'reading')
      report.add('conflict', [...path, key], 'is for acting tools. Set kind: acting.')
  }
  if (tool.extraOutput && tool.output === undefined && !report.isDiscarded([...path, 'output'])) {
    report.add('conflict', [...path, 'extraOutput'], 'is for a tool with an output. Add one, or remove it.')
  }
  for (const [pointer, resource] of Object.entries(tool.ids)) {
    const at = [...path, 'ids', pointer]
    report.expectDeclared(at, resource, 'resources', spec.resources)
    const leadsToId =
      schemas.input &&
      pointer.startsWith('/') &&
      checkPointer(schemas.input, pointer, ID_TYPES, at, 'the input', report)
    if (!leadsToId) report.discard(at)
  }
  checkExample(name, tool, schemas, report)
}

function checkPointer(
  schema: Schema,
  pointer: string,
  wanted: readonly string[],
  path: Path,
  where: string,
  report: Report,
): boolean {
  const found = schemasAt(schema, parsePointer(pointer))
  const types = found.flatMap(typesOf).filter((type) => type !== 'null')
  if (found.length > 0 && types.every((type) => wanted.includes(type))) return true
  if (found.length === 0 && schemasAt(unrolled(schema), parsePointer(pointer)).length > 0) {
    const fix = 'Take such ids in a list beside it, or check them in the handler.'
    report.add('pointer', path, `leads into a recursive schema, and would cover only one of its levels. ${fix}`)
    return false
  }
  const problem =
    found.length === 0
      ? `leads to no field in ${where}. Its fields are ${Object.keys(schema.properties ?? {}).join(', ') || 'none'}.`
      : `must lead to a value of type ${wanted.join(' or ')} in ${where}, not ${types.join(' or ')}.`
  report.add('pointer', path, types.includes('array') ? `${problem} For its items, add /*.` : problem)
  return false
}

/** The kit calls `read` and `remove` with an id of the resource. */
function checkRole(resource: string, role: 'read' | 'remove', spec: Spec, report: Report): void {
  const name = spec.resources[resource]?.[role]
  const path = ['resources', resource, role]
  if (name === undefined || !report.expectDeclared(path, name, 'tools', spec.tools)) return
  const { ids, kind } = own(spec.tools, name) as ToolSpec
  const wanted = role === 'read' ? 'reading' : 'acting'
  if (kind && kind !== wanted)
    report.add('conflict', path, `names ${name}, which is ${kind}. Name a tool of kind ${wanted}.`)
  const named = Object.values(ids)
  const inDoubt = report.isDiscarded(['tools', name, 'ids']) || named.some((one) => !own(spec.resources, one))
  if (!named.includes(resource) && !inDoubt) {
    report.add('conflict', path, `names ${name}, which takes no id of ${resource}. Add one to that tool's ids.`)
  }
}
