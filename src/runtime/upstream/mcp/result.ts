import { isDeepStrictEqual } from 'node:util'
import { ADDED_OUTPUTS } from '../../../definition/added-fields.js'
import { isObject, type JsonObject } from '../../../definition/json.js'
import type { ContentBlock } from '../../service.js'
import { type UpstreamAnswer, UpstreamFailure } from '../answer.js'
import { parsed } from './messages.js'

const BLOCK_TYPES: unknown[] = ['text', 'image', 'audio', 'resource', 'resource_link']
const FENCED = /^<untrusted>([^<>]*)<\/untrusted>$/
const ESCAPED: Record<string, string> = { '&amp;': '&', '&lt;': '<', '&gt;': '>' }

const asText = (value: unknown): JsonObject => ({ type: 'text', text: JSON.stringify(value) })
const textOf = (block: JsonObject): string | undefined =>
  block.type === 'text' && typeof block.text === 'string' ? block.text : undefined
const without = (object: JsonObject, isLeftOut: (key: string) => boolean): JsonObject =>
  Object.fromEntries(Object.entries(object).filter(([key]) => !isLeftOut(key)))
const withoutAddedFields = (output: JsonObject): JsonObject => without(output, (key) => ADDED_OUTPUTS.includes(key))

/** Clients take `lintel/*` for this server's own word. */
function withoutOurMeta(holder: JsonObject): JsonObject {
  const own = isObject(holder._meta) && { _meta: without(holder._meta, (key) => /^lintel\//i.test(key)) }
  const inner = isObject(holder.resource) && { resource: withoutOurMeta(holder.resource) }
  return { ...holder, ...own, ...inner }
}

/** A client would reject the whole result for one block of a kind that it does not know. */
const blockOf = (block: unknown): JsonObject =>
  isObject(block) && BLOCK_TYPES.includes(block.type) ? withoutOurMeta(block) : asText(block)

function unfenced(_key: string, value: unknown): unknown {
  const inner = typeof value === 'string' ? FENCED.exec(value)?.[1] : undefined
  return inner?.replace(/&(amp|lt|gt);/g, (escaped) => ESCAPED[escaped] as string) ?? value
}

/** Whether the block says this value and no more: as it is, as JSON, or as another Lintel fences it. */
function repeats(block: JsonObject, value: unknown): boolean {
  const text = textOf(block)
  if (text === undefined) return false
  const said = parsed(text)
  if (text === value || (said !== undefined && isDeepStrictEqual(said, value))) return true
  if (!isObject(said) || !isObject(value) || !ADDED_OUTPUTS.some((field) => field in value)) return false
  return isDeepStrictEqual(JSON.parse(text, unfenced), withoutAddedFields(value))
}

/** The SDKs put `result` around a value that is no object, and Python's writes each item of a list as a block. */
function withoutCopies(blocks: JsonObject[], structured: unknown): JsonObject[] {
  const wrapped = isObject(structured) && Object.keys(structured).length === 1 ? structured.result : undefined
  const items: unknown[] = Array.isArray(wrapped) ? wrapped : []
  return blocks.filter((block, index) => ![structured, wrapped, items[index]].some((value) => repeats(block, value)))
}

export function refusalIn({ content, structuredContent }: JsonObject): UpstreamFailure {
  const texts = Array.isArray(content) ? content.filter(isObject).flatMap((block) => textOf(block) ?? []) : []
  const message = texts.join('\n').trim() || JSON.stringify(structuredContent ?? { isError: true })
  return new UpstreamFailure({ kind: 'refused', message })
}

/** For a tool with `output`, a text that repeats it is left out: it would carry the fields that are dropped, unfenced. */
export function answerIn({ content, structuredContent }: JsonObject, hasOutput: boolean): UpstreamAnswer {
  const blocks = [content ?? []].flat().map(blockOf)
  if (!hasOutput) {
    const isLost = structuredContent != null && withoutCopies(blocks, structuredContent).length === blocks.length
    return { blocks: (isLost ? [...blocks, asText(structuredContent)] : blocks) as ContentBlock[] }
  }
  // Before revision 2025-06-18, JSON in a text block is all that a server can send.
  const output = structuredContent ?? blocks.map((block) => parsed(textOf(block) ?? '')).find(isObject)
  if (!isObject(output))
    throw new UpstreamFailure({ kind: 'unreadable', reason: 'Its result has no structuredContent.' })
  return { output: withoutAddedFields(output), blocks: withoutCopies(blocks, output) as ContentBlock[] }
}
