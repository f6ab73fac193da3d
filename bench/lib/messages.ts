import { MODERN_REVISION } from '../../src/definition/revisions.js'

export interface HttpRequest {
  /** Its method and path, unless it is a POST to the endpoint. */
  line?: string
  headers: Record<string, string>
  body: string
}

interface RefusalData {
  code: string
  limit?: string
}

export interface RpcReply {
  result?: {
    isError?: boolean
    structuredContent?: Record<string, string>
    _meta?: { 'lintel/error'?: RefusalData; 'lintel/charge'?: { credits: number; requestId: string } }
  }
  error?: { data?: RefusalData }
}

/** The newest revision that every peer speaks. */
const LEGACY_REVISION = '2025-06-18'
const BATCHING_REVISION = '2025-03-26'

const MODERN_META = {
  'io.modelcontextprotocol/protocolVersion': MODERN_REVISION,
  'io.modelcontextprotocol/clientCapabilities': {},
}

export function toolCall(token: string, name: string, args: object, era: 'legacy' | 'modern' = 'legacy'): HttpRequest {
  const isModern = era === 'modern'
  const params = { name, arguments: args, _meta: isModern ? MODERN_META : undefined }
  return {
    headers: {
      accept: 'application/json, text/event-stream',
      'content-type': 'application/json',
      authorization: `Bearer ${token}`,
      'mcp-protocol-version': isModern ? MODERN_REVISION : LEGACY_REVISION,
      ...(isModern && { 'mcp-method': 'tools/call', 'mcp-name': name }),
    },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params }),
  }
}

export function batchOfCalls(token: string, name: string, argsOfEach: object[]): HttpRequest {
  const calls = argsOfEach.map((args, id) => ({ ...JSON.parse(toolCall(token, name, args).body), id }))
  const { headers } = toolCall(token, name, {})
  return { headers: { ...headers, 'mcp-protocol-version': BATCHING_REVISION }, body: JSON.stringify(calls) }
}

export function refusalOf({ result, error }: RpcReply): RefusalData | undefined {
  return error?.data ?? result?._meta?.['lintel/error']
}

/** `ok`, or the refusal's code. */
export function outcomeOf(reply: RpcReply): string {
  return reply.result && !reply.result.isError ? 'ok' : String(refusalOf(reply)?.code)
}
