// One listed tool in the spec's words.
import { ADDED_OUTPUTS } from '../../../definition/added-fields.js'
import { filterEntries, isEmpty, isObject, type JsonObject } from '../../json.js'
import type { Schema } from '../../json-schema.js'
import { shortened } from '../schema/describe.js'
import { importSchema } from '../schema/importer.js'
import { RESERVED_FIELDS } from '../schema/shape.js'
import type { ImportedSpec } from '../source.js'
import { exampleOf, takesUrl } from './example.js'

/** Its author wrote it for agents, so only what could be no description is cut. */
export const LONGEST_TEXT = 20_000
const LONGEST_TITLE = 200

const describesAnObject = ({ type }: JsonObject): boolean => type === undefined || [type].flat().includes('object')

/** Why Lintel cannot serve it, if so. */
export function obstacleIn({ execution, inputSchema = {}, _meta }: JsonObject): string | undefined {
  if (isObject(execution) && execution.taskSupport === 'required')
    return 'It runs only as a task, which Lintel cannot follow.'
  const visibility = isObject(_meta) && isObject(_meta.ui) && _meta.ui.visibility
  if (Array.isArray(visibility) && !visibility.includes('model'))
    return 'It is meant for an MCP App, and hidden from agents.'
  if (!isObject(inputSchema) || !describesAnObject(inputSchema)) return 'Its input schema is not that of an object.'
  const reserved = [inputSchema.required].flat().find((name) => RESERVED_FIELDS.includes(name as string))
  return reserved === undefined ? undefined : `It needs an argument named ${reserved}, which a spec cannot have.`
}

/** Where a hint is missing, MCP says to assume the worst. */
function natureOf({ readOnlyHint, destructiveHint, idempotentHint, openWorldHint }: JsonObject): ImportedSpec {
  const reach = openWorldHint !== false && { openWorld: true }
  if (readOnlyHint === true) return { kind: 'reading', ...reach, scopes: ['read'] }
  return {
    kind: 'acting',
    ...(destructiveHint !== false && { destructive: true }),
    ...(idempotentHint === true && { idempotent: true }),
    ...reach,
    scopes: ['write'],
  }
}

/** An output that is no object, which revision 2026-07-28 allows, is passed on as text. */
function outputOf(schema: unknown): Schema | undefined {
  if (!isObject(schema) || !describesAnObject(schema)) return undefined
  // Another Lintel lists fields of its own, which this one adds again where they apply.
  const fields = isObject(schema.properties) && {
    properties: filterEntries(schema.properties, (_, name) => !ADDED_OUTPUTS.includes(name)),
  }
  return importSchema({ ...schema, ...fields }, 'output')
}

export function specOf(tool: JsonObject, name: string): ImportedSpec {
  const hints = isObject(tool.annotations) ? tool.annotations : {}
  const title = shortened(tool.title ?? hints.title, LONGEST_TITLE).replaceAll(/\s+/g, ' ') || undefined
  const written = isObject(tool.inputSchema) ? tool.inputSchema : {}
  const input = importSchema(written, 'input')
  const example = exampleOf(input, written)
  const nature = natureOf(hints)
  return {
    title,
    description: shortened(tool.description, LONGEST_TEXT) || title || `Calls ${name}.`,
    ...nature,
    input: takesNothing(written) ? undefined : input,
    output: outputOf(tool.outputSchema),
    example: isEmpty(example) ? undefined : example,
    // A generated address could be anybody's.
    fuzz: nature.openWorld && takesUrl(input) ? false : undefined,
  }
}

/** As the SDKs list a tool without arguments. */
function takesNothing({ properties, additionalProperties = false, ...rest }: JsonObject): boolean {
  const isPlain = Object.keys(rest).every((keyword) => ['type', '$schema', 'title'].includes(keyword))
  return isPlain && isObject(properties) && isEmpty(properties) && additionalProperties === false
}
