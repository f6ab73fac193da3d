import type { Definition } from '../../definition/definition.js'
import { isObject, type JsonObject, wellFormedJson } from '../../definition/json.js'
import type { Revision } from '../../definition/revisions.js'
import type { Refusal } from '../refusal.js'
import type { ContentBlock } from '../service.js'
import type { Tool } from '../tools.js'
import { fence } from '../untrusted.js'
import type { UntrustedPlaces } from '../untrusted-places.js'
import { checkedOutput, noteOn } from './output.js'

export interface ToolResult {
  content: ContentBlock[]
  structuredContent?: JsonObject
  isError?: true
  _meta?: object
}

const BLOCK_FIELDS = new Map<unknown, string[]>([
  ['text', ['text']],
  ['image', ['data', 'mimeType']],
  ['audio', ['data', 'mimeType']],
  ['resource_link', ['uri', 'name']],
])

const FIRST_WITH_LINKS: Revision = '2025-06-18'

/** Each pointer repeats the keys above it, so those below one long key could be the square of the output in size. */
const POINTER_ROOM = { always: 1024 * 1024, perCharacter: 16 }

function isBlock(block: unknown): block is ContentBlock {
  if (!isObject(block)) return false
  const { type, resource } = block
  if (type !== 'resource') return BLOCK_FIELDS.get(type)?.every((field) => typeof block[field] === 'string') ?? false
  return isObject(resource) && typeof resource.uri === 'string' && typeof (resource.text ?? resource.blob) === 'string'
}

function checkedBlocks(blocks: unknown): ContentBlock[] {
  if (Array.isArray(blocks) && blocks.every(isBlock)) return blocks.length > 0 ? JSON.parse(wellFormedJson(blocks)) : []
  throw new Error('The handler gave something that is neither a string nor a list of content blocks.')
}

/** Fences the untrusted strings of a copy, and returns it as text with their pointers. */
function fenceOutput(json: string, placesIn: UntrustedPlaces): { text: string; pointers: string[] } {
  const copy: JsonObject = JSON.parse(json)
  const pointers = new Set<string>()
  let room = POINTER_ROOM.always + POINTER_ROOM.perCharacter * json.length
  for (const { parent, key, pointer } of placesIn(copy)) {
    const value = parent[key]
    if (typeof value !== 'string') continue
    room -= pointer.length
    if (room < 0) throw new Error('The pointers of _untrusted would dwarf the output. Keep long text out of its keys.')
    if (pointers.has(pointer)) continue
    parent[key] = fence(value)
    pointers.add(pointer)
  }
  return { text: JSON.stringify(copy), pointers: [...pointers] }
}

/** Throws when the handler's output breaks the tool's schema. */
export function toolResult(tool: Tool, output: unknown, attached: ContentBlock[], { phrases }: Definition): ToolResult {
  const extra = checkedBlocks(attached)
  const { validateOutput } = tool
  if (!validateOutput) {
    return {
      content: [...checkedBlocks(typeof output === 'string' ? [{ type: 'text', text: output }] : output), ...extra],
    }
  }

  const { json, structuredContent, misfits } = checkedOutput(tool, output, validateOutput)
  // A field of the output is left out of it only with a word to the model, in whichever copy it reads.
  const leftOut = misfits.length > 0 && { _leftOut: misfits.map(({ pointer }) => pointer) }
  if (leftOut) extra.unshift({ type: 'text', text: noteOn(misfits, phrases) })
  if (!tool.untrustedPlaces) {
    return {
      content: [{ type: 'text', text: json }, ...extra],
      structuredContent: Object.assign(structuredContent, leftOut),
    }
  }

  const { text, pointers } = fenceOutput(json, tool.untrustedPlaces)
  // Several clients show the model nothing but this copy, which has no fence. The notice comes before what it warns of.
  const notice = pointers.length > 0 && { _untrustedNotice: phrases.untrusted }
  return {
    content: [{ type: 'text', text }, ...extra],
    structuredContent: { ...notice, ...structuredContent, ...notice, ...leftOut, _untrusted: pointers },
  }
}

export function withCharge(result: ToolResult, credits: number, requestId: string): ToolResult {
  return { ...result, _meta: { ...result._meta, 'lintel/charge': { credits, requestId } } }
}

/** No `structuredContent`: 1.x clients would check it against the output schema and throw. */
export function toolError(refusal: Refusal, definition: Definition): ToolResult {
  return {
    content: [{ type: 'text', text: refusal.sentence(definition) }],
    isError: true,
    _meta: {
      'lintel/error': {
        code: refusal.code,
        retryAfter: refusal.retryAfter,
        ...(refusal.details.limit !== undefined && refusal.details.data),
        mayHaveHappened: refusal.details.mayHaveHappened || undefined,
      },
    },
  }
}

/** Clients of the revisions before resource links reject a result that holds one. */
export function forRevision(result: ToolResult, revision: Revision | undefined): ToolResult {
  const hasLinks = revision === undefined || revision >= FIRST_WITH_LINKS
  if (hasLinks || !result.content.some((block) => block.type === 'resource_link')) return result
  const content = result.content.map(
    (block): ContentBlock =>
      block.type === 'resource_link' ? { type: 'text', text: `${block.name}: ${block.uri}` } : block,
  )
  return { ...result, content }
}

function contentOf(block: ContentBlock): string {
  if (block.type === 'text') return block.text
  if (block.type === 'resource') return 'text' in block.resource ? block.resource.text : block.resource.blob
  return block.type === 'resource_link' ? block.uri : block.data
}

/** Roughly the length of its JSON, without the cost of writing that. */
export function weightOfResult({ content, structuredContent }: ToolResult): number {
  const length = content.reduce((sum, block) => sum + (contentOf(block)?.length ?? 0), 0)
  return structuredContent ? 2 * length : length
}
