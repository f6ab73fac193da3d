import { Ajv2020, type ErrorObject } from 'ajv/dist/2020.js'
import { suggest } from '../../definition/suggest.js'
import type { Path, Report } from '../diagnostics.js'
import { isEmpty, isObject, type JsonObject, mapValues, own, parsePointer, valuesAt } from '../json.js'
import { LANGUAGE } from '../language.js'
import { asSchema } from '../schema/walk.js'
import type { Spec } from '../spec.js'
import { adviceOnLimitKey, adviceOnLimitValue } from './limits/advice.js'

const REQUIRED = { lintel: 'lintel: 1', name: 'the name that clients will see', tools: 'at least one tool' }
const TYPE_WORDS: Record<string, string> = {
  string: 'text',
  integer: 'a whole number',
  number: 'a number',
  boolean: 'true or false',
  object: 'a map',
  array: 'a list',
}
const HINTS: Record<string, string> = {
  optional: 'A field is optional unless its object names it under required.',
  $id: "Share a schema under schemas, and refer to it as '#/schemas/NAME'.",
}

// The defaults of `remember`, `retryAfter` and `recheck` hold for one kind of limit or service only, so they are not filled in.
const language = structuredClone(LANGUAGE)
delete asSchema(language.$defs.limit?.properties?.remember).default
delete asSchema(language.$defs.limit?.properties?.retryAfter).default
delete asSchema(language.$defs.auth?.properties?.recheck).default
const options = { allErrors: true, verbose: true, useDefaults: true, strict: false, meta: false, validateSchema: false }
const validate = new Ajv2020({ ...options, code: { optimize: false } }).compile(language)

/**
 * Holds the data to the spec language and fills in defaults. A value with a mistake is reported and taken out, so the
 * other checks can go on; until the report is clean, a required field may therefore be missing.
 */
export function checkShape(data: JsonObject, report: Report): Spec {
  for (const [key, what] of Object.entries(REQUIRED)) {
    const value = data[key]
    if (value === undefined || (isObject(value) && isEmpty(value)))
      report.add('missing-key', [], `has no ${key}. Add ${what}.`)
  }
  validate(data)
  // These two only repeat what the error beneath them says.
  const errors = (validate.errors ?? []).filter(({ keyword }) => keyword !== 'if' && keyword !== 'propertyNames')
  const faulty = errors.flatMap((error) => explain(error, report))
  for (const path of faulty) takeOut(data, path, report)
  if (faulty.length > 0) validate(data)
  return { tools: {}, ...data } as unknown as Spec
}

/** Reports one error, and returns the path of the value that it makes unusable. */
function explain(error: ErrorObject, report: Report): Path[] {
  const path = parsePointer(error.instancePath).map((step) => (/^(0|[1-9]\d{0,5})$/.test(step) ? Number(step) : step))
  const fields = mapValues(asSchema(error.parentSchema).properties ?? {}, asSchema)
  if (error.propertyName !== undefined) {
    report.add('invalid-value', [...path, error.propertyName], `is not a valid name: it ${requirement(error)}.`)
    return []
  }
  if (error.keyword === 'additionalProperties') {
    const key: string = error.params.additionalProperty
    const known = Object.keys(fields)
    // In { description: Reads, then writes } YAML ends the text at the comma, and takes the rest for a key.
    const cutAtComma = (error.data as JsonObject)[key] === null && key.includes(' ')
    const fix = cutAtComma
      ? 'Inside { }, put text that holds a comma in quotes.'
      : (own(HINTS, key) ??
        adviceOnLimitKey(path, key) ??
        suggest(key, known) ??
        `The keys here are ${known.join(', ')}.`)
    report.add('unknown-key', [...path, key], `is not a known key. ${fix}`)
    delete (error.data as JsonObject)[key]
    // Without the input that was meant, every field of the example would seem to be a mistake.
    if (fix === suggest('input', known) && !Object.hasOwn(error.data as JsonObject, 'input'))
      report.discard([...path, 'example'])
    return []
  }
  if (error.keyword === 'required') {
    const key: string = error.params.missingProperty
    const field = fields[key]
    const hint = field?.enum
      ? `one of ${field.enum.join(', ')}.`
      : field?.description?.replace(/^./, (c) => c.toLowerCase())
    report.add('missing-key', path, `has no ${key}. Add it: ${hint}`)
    return [[...path, key]]
  }
  const fix = adviceOnLimitValue(path, error.data)
  report.add('invalid-value', path, `${requirement(error)}${shownValue(error)}.${fix ? ` ${fix}` : advice(error)}`)
  return [path]
}

function shownValue({ data, params, parentSchema }: ErrorObject): string {
  if (isObject(data) || Array.isArray(data)) return ''
  // YAML has turned `version: 1.0` into 1, which its author would not recognise.
  if (typeof data === 'number' && params.type === 'string' && !parentSchema?.title) return ', not a number'
  return `, not ${JSON.stringify(data)}`
}

function requirement({ keyword, params, parentSchema, message }: ErrorObject): string {
  const stated = parentSchema?.patternErrorMessage
  if (keyword === 'pattern' || (keyword === 'type' && parentSchema?.title && stated)) return stated
  if (keyword === 'enum')
    return `must be ${params.allowedValues.length > 1 ? 'one of ' : ''}${params.allowedValues.join(', ')}`
  if (keyword === 'type') {
    const types = [params.type].flat().map((type) => TYPE_WORDS[type])
    return `must be ${types.join(' or ')}`
  }
  if (keyword === 'minimum') return `must be at least ${params.limit}`
  if (keyword === 'maximum') return `must be at most ${params.limit}`
  if (keyword === 'maxLength') return `must have at most ${params.limit} characters`
  if (keyword === 'maxItems') return `must have at most ${params.limit} items`
  if (keyword === 'uniqueItems') return 'must not repeat an item'
  return keyword === 'minItems' || keyword === 'minLength' ? 'must not be empty' : `${message}`
}

/** For the mistakes that YAML's own rules invite. */
function advice({ keyword, params, data, parentSchema, instancePath }: ErrorObject): string {
  if (keyword === 'enum' && data === null && params.allowedValues.includes('null')) return " Write 'null' in quotes."
  if (keyword !== 'type' || data === null) return ''
  if (instancePath.endsWith('/required') && typeof data === 'boolean')
    return " Name the field in its object's required."
  if (instancePath.endsWith('/items') && Array.isArray(data)) return ' A tuple is written with prefixItems.'
  if (params.type === 'object' && instancePath.endsWith('/paid'))
    return ' Write { price: ... } or { exampleCost: ... }.'
  if (params.type === 'object' && parentSchema?.required)
    return ` Write { ${parentSchema.required.map((key: string) => `${key}: ...`).join(', ')} }.`
  if (params.type === 'array' && typeof data === 'string') return ` Write [${data}].`
  return params.type === 'string' && !parentSchema?.title ? ' If it is meant as text, put it in quotes.' : ''
}

/** Removes the field that holds the mistake. An entry stays, emptied, so that its name is still declared. */
function takeOut(data: JsonObject, path: Path, report: Report): void {
  const section = String(path[0])
  const inToolSchema = section === 'tools' && (path[2] === 'input' || path[2] === 'output') && path.length > 3
  if (inToolSchema || (section === 'schemas' && path.length > 2)) {
    takeOutKeyword(data, path, report)
    return
  }
  const hasEntries = ['scopes', 'limits', 'resources', 'tools'].includes(section)
  const field = path.slice(0, section === 'plans' ? 1 : hasEntries ? 3 : 2)
  const [parent] = valuesAt(data, field.slice(0, -1))
  report.discard(field)
  if (!isObject(parent)) return
  const key = String(field.at(-1))
  if (field.length === 2 && (hasEntries || section === 'schemas')) parent[key] = {}
  else if (field.length === 2 && section === 'scenarios') parent[key] = []
  else if (field.length === 2 && section === 'errors') parent[key] = key
  else delete parent[key]
}

/** The rest of a schema can still be checked without one keyword, or with one field that takes anything. */
function takeOutKeyword(data: JsonObject, path: Path, report: Report): void {
  const keyword = path.slice(0, path.findLastIndex((step) => typeof step === 'string') + 1)
  const [parent] = valuesAt(data, keyword.slice(0, -1))
  report.discard(keyword)
  if (!isObject(parent)) return
  const key = String(keyword.at(-1))
  if (isField(keyword)) parent[key] = {}
  else delete parent[key]
}

/** Whether a path ends in a name under `properties`, which may itself be the name of a field. */
const isField = (path: Path): boolean => path.at(-2) === 'properties' && !isField(path.slice(0, -1))
