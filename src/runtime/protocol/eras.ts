import { isObject } from '../../definition/json.js'
import {
  ASSUMED_REVISION,
  LEGACY_REVISIONS,
  MODERN_REVISION,
  REVISIONS,
  type Revision,
} from '../../definition/revisions.js'
import type { RequestHeaders } from '../http/incoming.js'
import { Refusal } from '../refusal.js'
import { type Message, metaOf } from './messages.js'

const VERSION_KEY = 'io.modelcontextprotocol/protocolVersion'
const CAPABILITIES_KEY = 'io.modelcontextprotocol/clientCapabilities'
/** The parameter that `Mcp-Name` mirrors. */
const NAMED_BY = new Map([
  ['tools/call', 'name'],
  ['prompts/get', 'name'],
  ['resources/read', 'uri'],
])

export function legacyRevision(version: unknown): Revision | undefined {
  return LEGACY_REVISIONS.find((revision) => revision === version)
}

function unsupported(requested: string, supported: readonly string[]): Refusal {
  return new Refusal('unsupported_version', {
    values: { supported: supported.join(', ') },
    data: { supported, requested },
  })
}

const missing = (key: string): Refusal => new Refusal('missing_meta', { values: { key } })
const mismatch = (header: string): Refusal => new Refusal('header_mismatch', { values: { header } })

function decodeHeader(value: string | undefined): string | undefined {
  const encoded = /^=\?base64\?([A-Za-z0-9+/]*={0,2})\?=$/.exec(String(value))?.[1]
  return encoded === undefined ? value : Buffer.from(encoded, 'base64').toString()
}

function checkModern(message: Message, headers: RequestHeaders): Refusal | undefined {
  if (message.method === undefined) return new Refusal('invalid_message')
  // The revision sets no header rules for notifications.
  if (message.id === undefined) return undefined

  const meta = metaOf(message)
  const version = meta[VERSION_KEY]
  if (typeof version !== 'string') return missing(VERSION_KEY)
  if (!isObject(meta[CAPABILITIES_KEY])) return missing(CAPABILITIES_KEY)
  if (headers['mcp-protocol-version'] !== version) return mismatch('MCP-Protocol-Version')
  if (version !== MODERN_REVISION) return unsupported(version, [MODERN_REVISION])
  if (headers['mcp-method'] !== message.method) return mismatch('Mcp-Method')
  const nameKey = NAMED_BY.get(message.method)
  const name = nameKey && message.params[nameKey]
  return typeof name === 'string' && decodeHeader(headers['mcp-name']) !== name ? mismatch('Mcp-Name') : undefined
}

/** One endpoint serves both eras: a version in `_meta` or a modern header selects the modern one. */
export function revisionOf(messages: Message[], isBatch: boolean, headers: RequestHeaders): Revision | Refusal {
  const header = headers['mcp-protocol-version']
  const isModern = header === MODERN_REVISION || messages.some((message) => VERSION_KEY in metaOf(message))
  const initializes = messages.some((message) => message.method === 'initialize')
  const [first] = messages
  if (!first || (isBatch && (isModern || initializes))) return new Refusal('batch_not_allowed')

  if (isModern) return checkModern(first, headers) ?? MODERN_REVISION
  // `initialize` negotiates in its body, whatever the header says.
  if (header === undefined || initializes) return ASSUMED_REVISION
  return legacyRevision(header) ?? unsupported(header, REVISIONS)
}
