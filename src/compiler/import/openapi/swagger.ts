// Swagger 2.0's words for an operation, as those of OpenAPI 3. Its schemas need no change.
import { FORM, MULTIPART } from '../../../definition/upstreams.js'
import { filterEntries, type JsonObject, mapValues, own } from '../../json.js'
import { asForeign, listOf } from '../schema/level.js'

const STYLES: Record<string, string> = { ssv: 'spaceDelimited', tsv: 'tabDelimited', pipes: 'pipeDelimited' }
const NOT_OF_SCHEMA = ['name', 'in', 'required', 'collectionFormat', 'allowEmptyValue']

/** Files of version 3 often keep a parameter's type where version 2 had it. */
export const schemaOfParameter = (parameter: JsonObject): unknown =>
  parameter.schema ?? filterEntries(parameter, (_, key) => !NOT_OF_SCHEMA.includes(key))

function styleOf({ type, collectionFormat = 'csv' }: JsonObject): JsonObject {
  if (type !== 'array' || collectionFormat === 'multi') return {}
  return { style: own(STYLES, String(collectionFormat)), explode: false }
}

function contentOf(types: unknown[], media: JsonObject): JsonObject {
  return Object.fromEntries((types.length > 0 ? types : ['application/json']).map((type) => [type, media]))
}

function bodyOf(parameters: JsonObject[], consumes: unknown[]): JsonObject | undefined {
  const body = parameters.find((one) => one.in === 'body')
  if (body) return { ...body, content: contentOf(consumes, { schema: body.schema }) }
  const fields = parameters.filter((one) => one.in === 'formData')
  if (fields.length === 0) return undefined
  const byName = Object.fromEntries(fields.map((one) => [one.name, one]))
  const required = fields.filter((one) => one.required === true).map(({ name }) => name)
  const schema = { type: 'object', required, properties: mapValues(byName, schemaOfParameter) }
  const offers = (type: string): boolean => consumes.some((one) => String(one).startsWith(type))
  const hasFile = fields.some(({ type, items }) => type === 'file' || asForeign(items).type === 'file')
  const type = hasFile || (offers(MULTIPART) && !offers(FORM)) ? MULTIPART : FORM
  return { content: { [type]: { schema, encoding: mapValues(byName, styleOf) } } }
}

export function upgraded(
  root: JsonObject,
  operation: JsonObject,
  parameters: JsonObject[],
  responses: Record<string, JsonObject>,
): { parameters: JsonObject[]; body?: JsonObject; responses: Record<string, JsonObject> } {
  const produces = listOf(operation.produces ?? root.produces)
  return {
    parameters: parameters.map((one) => ({ ...one, ...styleOf(one), example: one['x-example'] ?? one.example })),
    body: bodyOf(parameters, listOf(operation.consumes ?? root.consumes)),
    responses: mapValues(responses, ({ schema }) => (schema ? { content: contentOf(produces, { schema }) } : {})),
  }
}

export function serversOfSwagger({ schemes, host, basePath }: JsonObject): JsonObject[] {
  const scheme = listOf(schemes).includes('http') && !listOf(schemes).includes('https') ? 'http' : 'https'
  return [{ url: `${host ? `${scheme}://${host}` : ''}${String(basePath ?? '').replace(/^(?=[^/])/, '/')}` }]
}
