// The kit calls a tool with its example, so that should neither take long nor make the server fetch anything.
import { isObject, type JsonObject } from '../../json.js'
import type { Schema } from '../../json-schema.js'
import { exampleFor } from '../schema/example.js'

const URL_FORMAT = /^(ur[il]|iri)(-reference)?$/
const URL_NAME = /(^|[_.-])(ur[il]|link)s?$|[a-z](Ur[il]|UR[IL]|Link)s?$/
const WAIT_NAME = /^(duration|delay|sleep|wait)/i
const DATA_URL = 'data:text/plain,example'

const fieldsOf = ({ properties }: JsonObject): [string, JsonObject][] =>
  Object.entries(isObject(properties) ? properties : {}).flatMap(([name, field]) =>
    isObject(field) ? [[name, field]] : [],
  )

const holdsUrl = (name: string, { format }: JsonObject): boolean =>
  URL_FORMAT.test(String(format)) || URL_NAME.test(name)

/** At any depth of an imported input, which has no references. */
export function takesUrl(schema: JsonObject, name = ''): boolean {
  const forms = [schema.items, schema.additionalProperties, schema.anyOf].flat().filter(isObject)
  return (
    holdsUrl(name, schema) ||
    forms.some((form) => takesUrl(form, name)) ||
    fieldsOf(schema).some(([field, inner]) => takesUrl(inner, field))
  )
}

function harmlessValue(name: string, field: JsonObject): unknown {
  if (holdsUrl(name, field) && /\bdata(:| UR[IL])/i.test(String(field.description))) return DATA_URL
  return WAIT_NAME.test(name) && typeof field.default === 'number' && field.default > 1 ? 1 : undefined
}

/** `written` is the server's own schema, which still has its defaults. */
export function exampleOf(input: Schema, written: JsonObject): JsonObject {
  const harmless = fieldsOf(written)
    .map(([name, field]): [string, unknown] => [name, harmlessValue(name, field)])
    .filter(([name, value]) => value !== undefined && Object.hasOwn(input.properties ?? {}, name))
  const given = { ...[written.examples].flat().find(isObject), ...Object.fromEntries(harmless) }
  return exampleFor(input, {}, { given, wanted: harmless.map(([name]) => name) })
}
