import { isObject } from '../../../definition/json.js'
import { isJsonType, type RestCall } from '../../../definition/upstreams.js'
import { parseJsonColumn } from '../../../store/exact-json.js'
import { hasType, type Schema, schemasIn } from '../../schemas-at.js'
import type { ContentBlock } from '../../service.js'
import { fence } from '../../untrusted.js'
import { type UpstreamAnswer, UpstreamFailure } from '../answer.js'

export interface Reply {
  contentType: string | undefined
  bytes: Buffer
}

const isText = (type: string): boolean => type === '' || /^text\/|json|xml|yaml|javascript|urlencoded/.test(type)
const typeOf = ({ contentType = '' }: Reply): string => contentType.replace(/;.*/, '').trim().toLowerCase()

function textOf({ contentType = '', bytes }: Reply): string {
  return new TextDecoder(/charset="?([\w-]+)/i.exec(contentType)?.[1]).decode(bytes)
}

function binaryBlock(mimeType: string, bytes: Buffer): ContentBlock {
  const data = bytes.toString('base64')
  if (mimeType.startsWith('image/')) return { type: 'image', data, mimeType }
  if (mimeType.startsWith('audio/')) return { type: 'audio', data, mimeType }
  return { type: 'resource', resource: { uri: 'lintel:reply', mimeType, blob: data } }
}

/** For a tool without `output`. */
export function asBlocks(reply: Reply, { fencesText }: RestCall, phrases: Record<string, string>): UpstreamAnswer {
  const type = typeOf(reply)
  if (reply.bytes.length === 0) return { blocks: [{ type: 'text', text: phrases.emptyReply as string }] }
  if (!isText(type)) return { blocks: [binaryBlock(type, reply.bytes)] }
  return { blocks: [{ type: 'text', text: fencesText ? fence(textOf(reply)) : textOf(reply) }] }
}

/** An output that is one list and nothing else leaves no doubt where a reply that is a list goes. */
function soleListIn(output: Schema): string | undefined {
  const [field, ...others] = Object.keys(output.properties ?? {}).filter((name) => !name.startsWith('_untrusted'))
  const isList = field !== undefined && schemasIn(output)([field]).some((form) => hasType(form, 'array'))
  return isList && others.length === 0 ? field : undefined
}

/** Many APIs label JSON as text, so only a field that takes a string gets text as it is. */
function parsed(reply: Reply, takesText: boolean): unknown {
  const text = textOf(reply)
  if (takesText && !isJsonType(typeOf(reply))) return text
  try {
    // An integer that would be rounded comes as a string.
    return parseJsonColumn(text)
  } catch {
    throw new UpstreamFailure({ kind: 'unreadable', reason: `The reply is not JSON. Its type is "${typeOf(reply)}".` })
  }
}

/** For a tool with `output`. */
export function outputReader({ replyAs }: RestCall, output: Schema): (reply: Reply) => UpstreamAnswer {
  const takesText = replyAs !== null && schemasIn(output)([replyAs]).some((form) => hasType(form, 'string'))
  const soleList = soleListIn(output)

  return (reply) => {
    if (reply.bytes.length === 0) return { output: {}, blocks: [] }
    if (!isText(typeOf(reply))) return { output: {}, blocks: [binaryBlock(typeOf(reply), reply.bytes)] }

    const value = parsed(reply, takesText)
    const field = replyAs ?? (Array.isArray(value) ? soleList : undefined)
    if (field !== undefined) return { output: { [field]: value }, blocks: [] }
    if (value === null || isObject(value)) return { output: value ?? {}, blocks: [] }
    throw new UpstreamFailure({ kind: 'unreadable', reason: 'The reply is no object. Name its field in replyAs.' })
  }
}
