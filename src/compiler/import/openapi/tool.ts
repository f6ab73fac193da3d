import { filterEntries, isEmpty, type JsonObject } from '../../json.js'
import type { ToolSpec } from '../../spec.js'
import { shortened } from '../schema/describe.js'
import { exampleFor } from '../schema/example.js'
import type { SchemaImporter } from '../schema/importer.js'
import { isQuotable } from '../schema/samples.js'
import { PORTABLE_FIELD, RESERVED_FIELDS } from '../schema/shape.js'
import type { BodyFields } from '../share.js'
import { freeName, type ImportedSpec } from '../source.js'
import { type Body, bodyOf } from './body.js'
import type { ApiDocument } from './document.js'
import { type Input, parameterInput } from './inputs.js'
import { PLAIN_JSON } from './media.js'
import { type ApiOperation, exchangeOf } from './operations.js'
import { fittedTo, withPlaceholders } from './path.js'
import { replyOf } from './reply.js'
import type { IsWithheld } from './security.js'

export interface Context {
  document: ApiDocument
  importer: SchemaImporter
  isWithheld: IsWithheld
  /** The names of those that every request has. */
  headers: string[]
}

const READING = ['GET', 'HEAD', 'OPTIONS']
const WITH_BODY = ['POST', 'PUT', 'PATCH']
/** OpenAI refuses a longer one. */
const MAX_DESCRIPTION = 1000
const MAX_EXAMPLE = 1000

export function toolOf(
  operation: ApiOperation,
  path: string,
  context: Context,
): { spec: ImportedSpec; body: BodyFields } {
  const { document, importer, isWithheld, headers } = context
  const { method } = operation
  const exchange = exchangeOf(document, operation)
  const parameters = exchange.parameters
    .filter((parameter) => !isWithheld(parameter))
    .flatMap((parameter) => parameterInput(document, parameter, importer.flattener) ?? [])
  const isBodyIdle = READING.includes(method) && (method !== 'GET' || exchange.body?.required === false)
  const body: Body =
    exchange.body && !isBodyIdle
      ? bodyOf(document, exchange.body, importer.flattener, WITH_BODY.includes(method))
      : { inputs: [] }
  const reply = method === 'HEAD' ? {} : replyOf(exchange.responses, importer)
  const accept: Input[] = reply.accept ? [{ placement: { in: 'header', name: 'Accept', value: reply.accept } }] : []
  const isGiven = ({ placement }: Input): boolean =>
    placement.in === 'header' && headers.some((name) => name.toLowerCase() === placement.name.toLowerCase())
  const all = [...fittedTo(path, operation.path, parameters), ...body.inputs, ...accept]
  const inputs = named(all.filter((input) => !isGiven(input)))

  const fields = [...inputs].filter(([, { schema }]) => schema)
  const root = {
    properties: Object.fromEntries(fields.map(([field, { schema }]) => [field, schema])),
    required: fields.filter(([, { isRequired }]) => isRequired).map(([field]) => field),
    additionalProperties: body.others,
  }
  const input = fields.length > 0 ? importer.root(root, 'input') : undefined
  const example = input && exampleFor(input, importer.shared, hintsOf(fields))
  const send = sendOf(inputs, method)
  const fieldOf = (name: string): string =>
    fields.find(([, { placement }]) => placement.in === 'path' && placement.name === name)?.[0] ?? name
  const isReading = READING.includes(method)
  const spec: ImportedSpec = {
    description: descriptionOf(operation, body.note),
    request: `${method} ${withPlaceholders(path, fieldOf)}`,
    kind: isReading ? 'reading' : 'acting',
    ...(method === 'DELETE' && { destructive: true }),
    ...((method === 'DELETE' || method === 'PUT') && { idempotent: true }),
    scopes: [isReading ? 'read' : 'write'],
    ...(body.contentType && body.contentType !== PLAIN_JSON && { contentType: body.contentType }),
    ...(!isEmpty(send) && { send }),
    input,
    replyAs: reply.replyAs,
    output: reply.output,
    ...(example && !isEmpty(example) && { example }),
  }
  const ofBody = fields.filter(([, { placement }]) => placement.in === 'body').map(([field]) => field)
  return { spec, body: { name: body.name, fields: ofBody } }
}

/** A name that clients take stays, for the first input that has it. */
function named(inputs: readonly Input[]): Map<string, Input> {
  const names = new Map<Input, string>()
  const taken = new Set(RESERVED_FIELDS)
  const give = (input: Input, name: string): unknown => names.set(input, name) && taken.add(name)
  for (const input of inputs) {
    const { name } = input.placement
    if (PORTABLE_FIELD.test(name) && !taken.has(name)) give(input, name)
  }
  for (const input of inputs.filter((one) => !names.has(one))) {
    const { name, in: place } = input.placement
    const spelt = name.normalize('NFKD').replaceAll(/\p{M}/gu, '').replace(/<=?$/, '_below').replace(/>=?$/, '_above')
    const plain =
      spelt
        .replaceAll(/[^\w.-]+/g, '_')
        .replaceAll(/^_+|_+$/g, '')
        .slice(-56) || 'field'
    const qualified = place === 'whole-body' ? 'request_body' : `${place}_${plain}`
    give(input, taken.has(plain) ? freeName(qualified, (one) => taken.has(one)) : plain)
  }
  return new Map(inputs.map((input) => [names.get(input) as string, input]))
}

/** Only what would not go there by itself. */
function sendOf(inputs: Map<string, Input>, method: string): ToolSpec['send'] {
  const hasWholeBody = [...inputs.values()].some(({ placement }) => placement.in === 'whole-body')
  const usual = WITH_BODY.includes(method) && !hasWholeBody ? 'body' : 'query'
  const entries = [...inputs].flatMap(([field, { placement }]) => {
    const { in: place, name, ...how } = placement
    const isNamed = name !== field && place !== 'path' && place !== 'whole-body'
    const details = { ...(isNamed && { name }), ...how }
    if (!isEmpty(details)) return [[field, { in: place, ...details }]]
    return place === usual || place === 'path' ? [] : [[field, place]]
  })
  return Object.fromEntries(entries)
}

/** Besides what is required, an example shows the body: as the document's own does, or by its first field. */
function hintsOf(fields: [string, Input][]): { given: JsonObject; wanted: string[] } {
  const offered = Object.fromEntries(fields.map(([field, { example }]) => [field, example]))
  const given = filterEntries(offered, (value) => isQuotable(value, MAX_EXAMPLE))
  const ofBody = fields.filter(([, { placement }]) => placement.in.endsWith('body'))
  const names = ofBody.map(([field]) => field).filter((field) => !/ids?$/i.test(field))
  const shown = [
    ...names.filter((field) => Object.hasOwn(given, field)),
    ...ofBody.flatMap(([field, { isShown }]) => (isShown ? field : [])),
  ]
  const needsOne = shown.length === 0 && !ofBody.some(([, { isRequired }]) => isRequired)
  return { given, wanted: needsOne ? names.slice(0, 1) : shown }
}

function descriptionOf({ written, item, method, path }: ApiOperation, note: string | undefined): string {
  const [summary = '', details = ''] = [written.summary ?? item.summary, written.description ?? item.description].map(
    (text) => shortened(text, MAX_DESCRIPTION),
  )
  const isRepeated = details.toLowerCase().startsWith(summary.toLowerCase().replace(/\.$/, ''))
  const parts = isRepeated ? [details] : [details ? summary.replace(/[^.!?:。]$/u, '$&.') : summary, details]
  const text = parts.join(' ').trim() || `${method} ${path}`
  const whole = written.deprecated === true ? `Deprecated. ${text}` : text
  if (note === undefined) return shortened(whole, MAX_DESCRIPTION)
  return `${shortened(whole, MAX_DESCRIPTION - note.length - 2).replace(/[^.!?:。]$/u, '$&.')} ${note}`
}
