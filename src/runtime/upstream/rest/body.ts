import { isObject } from '../../../definition/json.js'
import { FORM, isJsonType, MULTIPART, type Placement } from '../../../definition/upstreams.js'
import { UpstreamFailure } from '../answer.js'
import { inPairs, type Pair, textOf } from './styles.js'

export interface Placed {
  placement: Placement
  value: unknown
}

export interface Body {
  contentType: string
  content: string | Uint8Array
}

/** `Buffer.from` passes over what is not base64, and would send other bytes than were meant. */
function bytesOf({ placement, value }: Placed): Buffer {
  if (typeof value === 'string' && /^[\w+/\s-]*={0,2}\s?$/.test(value)) return Buffer.from(value, 'base64')
  throw new UpstreamFailure({ kind: 'unsafe-argument', field: placement.field, phrase: 'notBase64' })
}

/** In a form, OpenAPI writes a map as JSON unless it is given a style. */
function pairsOf({ placement, value }: Placed, encode: (text: string) => string): Pair[] {
  const isJson = isObject(value) && placement.style === undefined && placement.explode === undefined
  return inPairs(isJson ? JSON.stringify(value) : value, placement, encode)
}

/** Some APIs judge an upload by its name. */
function fileNameOf({ name, fileType = '' }: Placement): string {
  const ending = fileType === 'text/plain' ? 'txt' : /\/([a-z0-9]{2,4})(\+|$)/.exec(fileType)?.[1]
  return ending ? `${name}.${ending}` : name
}

async function multipart(fields: Placed[]): Promise<Body> {
  const form = new FormData()
  for (const field of fields) {
    const { placement, value } = field
    if (placement.encoding !== 'base64') for (const [name, text] of pairsOf(field, String)) form.append(name, text)
    else {
      const files = [value ?? []]
        .flat()
        .map((one) => new Blob([bytesOf({ placement, value: one })], { type: placement.fileType }))
      for (const file of files) form.append(placement.name, file, fileNameOf(placement))
    }
  }
  const encoded = new Response(form)
  return { contentType: String(encoded.headers.get('content-type')), content: Buffer.from(await encoded.arrayBuffer()) }
}

function ofFields(contentType: string, fields: Placed[]): Body | Promise<Body> {
  if (contentType === MULTIPART) return multipart(fields)
  const content =
    contentType === FORM
      ? fields
          .flatMap((field) => pairsOf(field, encodeURIComponent))
          .map((pair) => pair.join('='))
          .join('&')
      : JSON.stringify(Object.fromEntries(fields.map(({ placement, value }) => [placement.name, value])))
  return { contentType, content }
}

/** Of its fields, or of one value that is the whole body. */
export function bodyOf(contentType: string, given: Placed | Placed[]): Body | Promise<Body> {
  if (Array.isArray(given)) return ofFields(contentType, given)
  const { placement, value } = given
  if (placement.encoding === 'base64') return { contentType, content: bytesOf(given) }
  if (isObject(value) && (contentType === FORM || contentType === MULTIPART)) {
    const fields = Object.entries(value).map(([name, member]) => ({ placement: { ...placement, name }, value: member }))
    return ofFields(contentType, fields)
  }
  const isJsonAlready = placement.encoding === 'json' || placement.value !== undefined
  return { contentType, content: isJsonType(contentType) && !isJsonAlready ? JSON.stringify(value) : textOf(value) }
}
