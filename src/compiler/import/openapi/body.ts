import { FORM, isJsonType, MULTIPART } from '../../../definition/upstreams.js'
import { type JsonObject, own } from '../../json.js'
import type { Flattener } from '../schema/flatten.js'
import { ANYTHING, asForeign, type Foreign, isOnly, type Level, typesAt } from '../schema/level.js'
import { fieldsFor } from '../schema/shape.js'
import { type ApiDocument, Unservable } from './document.js'
import { type Input, styleFor } from './inputs.js'
import { exampleIn, isBinary, jsonAmong, type Media, mediaIn, PLAIN_JSON, withParameters } from './media.js'

export interface Body {
  inputs: Input[]
  contentType?: string
  /** Of its schema, in the document. */
  name?: string
  /** What the fields hold that the document provides for and does not list. */
  others?: Foreign
  /** Which fields go together, for a body that has several forms. */
  note?: string
}

const MEDIA_TYPE = /^[a-z0-9][a-z0-9.+_-]*\/[a-z0-9][a-z0-9.+_-]*$/
const TEXT_TYPE = /^text\/|xml|yaml|json|graphql|sql|javascript|jwt|urlencoded/
const LONGEST_NOTE = 400
const BYTES = 'application/octet-stream'

function inBase64(description: unknown): Foreign {
  const start = typeof description === 'string' ? `${description.trim().replace(/[^.!?]$/, '$&.')} ` : ''
  return { type: 'string', contentEncoding: 'base64', description: `${start}Give the bytes in base64.` }
}

/** `canBeOpen` says that inputs which the spec does not list would go in the body. */
export function bodyOf(document: ApiDocument, body: JsonObject, flattener: Flattener, canBeOpen: boolean): Body {
  const media = chosen(mediaIn(body), flattener)
  if (!media) return { inputs: [] }
  const level = flattener.levelOf(media.schema)
  const contentType = typeToSend(media, level)
  const isForm = contentType === FORM || contentType === MULTIPART
  const example = exampleIn(document, media.entry) ?? level.facts.example
  const exactType = withParameters(media)
  const fixed: Input[] = exactType ? [{ placement: { in: 'header', name: 'Content-Type', value: exactType } }] : []

  const fields = isOnly(level, 'object') ? fieldsFor('input', level, flattener) : []
  const others = level.isBase ? ANYTHING : level.others
  if ((isForm || isJsonType(contentType)) && fields.length > 0 && (canBeOpen || !others)) {
    const forms = level.alternatives?.map((form) => flattener.levelOf(form)) ?? []
    const inputs = fields.map(([name, schema]): Input => {
      const common = {
        isRequired: body.required !== false && level.required.includes(name),
        example: own(asForeign(example), name),
        isShown: example === undefined && forms[0]?.required.includes(name),
      }
      const field = flattener.levelOf(schema)
      const file = contentType === MULTIPART ? asFiles(field, flattener) : undefined
      const encoding = asForeign(own(asForeign(media.entry.encoding), name))
      if (file) {
        const [fileType = ''] = String(encoding.contentType ?? field.facts.contentMediaType).split(/[,;\s]/)
        const typed = MEDIA_TYPE.test(fileType) && fileType !== BYTES && { fileType }
        return {
          placement: { in: 'body', name, encoding: 'base64', ...typed },
          schema: file,
          isRequired: common.isRequired,
        }
      }
      const isJson = isForm && isJsonType(String(encoding.contentType)) && isOnly(field, 'array')
      const how = isJson ? { encoding: 'json' as const } : isForm && styleFor('body', encoding, typesAt(field))
      return { placement: { in: 'body', name, ...how }, schema, ...common }
    })
    return {
      inputs: [...inputs, ...fixed],
      contentType,
      others,
      note: noteOn(forms, flattener),
      name: flattener.names.get(flattener.coreOf(media.schema)),
    }
  }
  // Stripe's, among others, give every GET an empty form.
  if (isOnly(level, 'object') && level.fields.size === 0 && media.schema.additionalProperties === false) {
    if (isForm || body.required !== true) return { inputs: [] }
  }
  const whole = wholeBody(media, level, contentType, body.description ?? level.facts.description)
  return { inputs: [{ ...whole, isRequired: body.required === true, example }, ...fixed], contentType }
}

/** The fields of all forms become inputs side by side, so what each form needs is told in words. */
function noteOn(forms: Level[], flattener: Flattener): string | undefined {
  const sets = forms.map(({ fields, required }) =>
    [...fields].flatMap(([name, schema]) => {
      const { values = [], facts } = flattener.levelOf(schema)
      if (values.length === 1) return `${name}: ${JSON.stringify(values[0])}`
      return required.includes(name) && facts.readOnly !== true ? name : []
    }),
  )
  const distinct = [...new Set(sets.map((set) => `(${set.join(', ')})`))]
  const note = `Send one of these sets of fields: ${distinct.join(' or ')}.`
  return distinct.length > 1 && !distinct.includes('()') && note.length <= LONGEST_NOTE ? note : undefined
}

function chosen(media: Media[], flattener: Flattener): Media | undefined {
  const form = media.find(({ type }) => type === FORM)
  const multipart = media.find(({ type }) => type === MULTIPART)
  const fields = multipart ? [...flattener.levelOf(multipart.schema).fields.values()] : []
  const hasFiles = fields.some((field) => asFiles(flattener.levelOf(field), flattener))
  const json = jsonAmong(media)
  if (json?.type === PLAIN_JSON && json.schema !== ANYTHING) return json
  return (
    (hasFiles ? multipart : undefined) ??
    json ??
    form ??
    multipart ??
    media.find(({ type }) => TEXT_TYPE.test(type)) ??
    media[0]
  )
}

function typeToSend({ type }: Media, level: Level): string {
  if (type.startsWith('multipart/') && type !== MULTIPART) throw new Unservable(`Lintel does not write ${type} bodies.`)
  if (MEDIA_TYPE.test(type)) return type
  if (type.startsWith('text/')) return 'text/plain'
  return isBinary(level) || /^(image|audio|video)\//.test(type) ? BYTES : PLAIN_JSON
}

function asFiles(field: Level, flattener: Flattener): Foreign | undefined {
  const { description } = field.facts
  if (isBinary(field)) return inBase64(description)
  if (!field.items || !isBinary(flattener.levelOf(field.items))) return undefined
  return { type: 'array', description, items: inBase64(undefined) }
}

function wholeBody({ schema }: Media, level: Level, contentType: string, description: unknown): Input {
  const placement = { in: 'whole-body', name: 'body' } as const
  const described = { description: typeof description === 'string' && description ? description : 'The whole body.' }
  if (contentType === MULTIPART || (contentType === FORM && !isOnly(level, 'string'))) {
    if (isOnly(level, 'object')) return { placement, schema: { allOf: [schema], ...described, readOnly: false } }
    return { placement, schema: { type: 'object', ...described } }
  }
  if (isJsonType(contentType) && !isBinary(level))
    return { placement, schema: { allOf: [schema], ...described, readOnly: false } }
  if (!TEXT_TYPE.test(contentType) || (isBinary(level) && isJsonType(contentType))) {
    return { placement: { ...placement, encoding: 'base64' }, schema: inBase64(description) }
  }
  const fields = level.fields.size > 0 ? ` It holds ${[...level.fields.keys()].join(', ')}.` : ''
  const text = {
    type: 'string',
    description: `${described.description.trim().replace(/[^.!?]$/, '$&.')} Write it as ${contentType}.${fields}`,
  }
  return { placement, schema: isOnly(level, 'string') ? { allOf: [schema], ...text, readOnly: false } : text }
}
