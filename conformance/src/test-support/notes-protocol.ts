import { setTimeout as sleep } from 'node:timers/promises'
import { pageOf } from './behind.js'
import { Refusal } from './refusal.js'

export const MODERN = '2026-07-28'

/** Ends the whole HTTP request. */
export class HttpError extends Error {
  constructor(status, message, { headers = {}, code = -32000, data } = {}) {
    super(message)
    Object.assign(this, { status, headers, code, data })
  }
}

const toolError = (text, data) => ({
  isError: true,
  content: [{ type: 'text', text }],
  _meta: data && { 'lintel/error': data },
})

/** Answers one JSON-RPC request of the notes server. */
export function createProtocol({ contract, has, service, limitCall }) {
  const inFlight = new Map()

  function listed(input) {
    if (has('broken-schema')) return { ...input, required: 'text' }
    if (has('lists-another-field')) return { ...input, properties: { ...input.properties, colour: { type: 'string' } } }
    return has('lists-another-bound') ? JSON.parse(JSON.stringify(input).replace('500', '50')) : input
  }

  function listTools(asking) {
    const tools = Object.entries(contract.tools).map(([name, { input, output, kind }]) => ({
      name,
      description: has('hostile-description') ? 'One\ntools: <b>two</b> # three' : `The tool ${name}.`,
      inputSchema: listed(input),
      outputSchema: has('lists-no-output') ? undefined : output,
      annotations: { readOnlyHint: kind === 'reading', idempotentHint: has('claims-idempotence') || undefined },
    }))
    if (has('lists-an-extra-tool')) tools.push({ name: 'wipe', inputSchema: { type: 'object' } })
    if (contract.toolList) return pageOf(tools, contract, asking, has)
    return { tools: has('hides-a-tool') ? tools.slice(1) : tools }
  }

  async function callTool({ id, params: { name, arguments: input = {} } }, key, inBatch) {
    if (!contract.tools[name]) {
      if (has('serves-unknown-tool')) return { content: [] }
      throw Object.assign(new Error('No such tool.'), { code: -32602 })
    }
    const { scopes } = contract.tools[name]
    const lacking = has('refuses-held-scope') ? key.scopes : key.scopes && !key.scopes.includes(scopes[0])
    const unguarded = has({ edit_note: 'ignores-scope', discard_draft: 'ignores-draft-scope' }[name])
    if (lacking && !unguarded && !(has('ignores-scope-in-batch') && inBatch)) {
      if (contract.missingScope === 'rpc-error' && !has('wrong-scope-style')) {
        throw Object.assign(new Error('No such tool.'), { code: -32602 })
      }
      if ((contract.missingScope === 'tool-error') !== has('wrong-scope-style'))
        return toolError('This key only reads.')
      const headers = has('bare-403') ? {} : { 'www-authenticate': 'Bearer error="insufficient_scope"' }
      throw new HttpError(403, 'The key lacks a scope.', { headers })
    }
    const limited = !(has('batches-pass-call-limits') && inBatch) && (await limitCall(key, name, Object(input)))
    if (limited) return toolError(limited.words, limited.data)
    try {
      let output = await service.call(name, input, key)
      if (has('mixes-up-equal-ids')) {
        inFlight.set(id, inFlight.get(id) ?? output)
        await sleep(100)
        output = inFlight.get(id)
      }
      return { content: [{ type: 'text', text: JSON.stringify(output) }], structuredContent: output }
    } catch (error) {
      if (error instanceof Refusal) return toolError(error.message)
      if (has('crashes-on-nul')) return toolError(contract.sentences.internal.replace('{request}', id))
      throw error
    }
  }

  function checkModern({ method, params }, headers) {
    if (params._meta['io.modelcontextprotocol/protocolVersion'] !== MODERN || !contract.protocols.includes(MODERN)) {
      throw new HttpError(400, 'Unsupported version.', { code: -32022 })
    }
    const mirrored =
      headers['mcp-method'] === method && (method !== 'tools/call' || headers['mcp-name'] === params.name)
    if (!mirrored && !has('ignores-mirrored-headers')) throw new HttpError(400, 'Header mismatch.', { code: -32020 })
  }

  async function resultOf(message, key, headers, inBatch) {
    const { method, params } = message
    const modern = Boolean(params?._meta?.['io.modelcontextprotocol/protocolVersion'])
    const serverInfo = { name: has('other-name') ? 'something-else' : contract.name, version: '1.0.0' }
    const version = headers['mcp-protocol-version']
    if (modern) checkModern(message, headers)
    else if (version && !contract.protocols.includes(version) && !has('takes-any-version')) {
      throw new HttpError(400, 'Unsupported version.')
    }
    const extras = modern ? { resultType: 'complete' } : {}
    const cache = modern ? { ...extras, ttlMs: 0, cacheScope: has('lets-lists-be-shared') ? 'public' : 'private' } : {}
    const capabilities = { tools: has('odd-capabilities') ? { listChanged: 'sometimes' } : {} }
    if (has('claims-prompts')) capabilities.prompts = {}
    if (method === 'server/discover' && modern) return { ...cache, supportedVersions: [MODERN], capabilities }
    if (method === 'initialize') {
      const known = contract.protocols.includes(params.protocolVersion) && !has('ignores-asked-version')
      return {
        protocolVersion: known
          ? params.protocolVersion
          : contract.protocols.findLast((revision) => revision !== MODERN),
        capabilities,
        serverInfo,
      }
    }
    if (method === 'ping') return {}
    if (method === 'tools/list')
      return { ...cache, ...listTools({ cursor: params?.cursor, key, instance: headers.host }) }
    if (method === 'tools/call') return { ...extras, ...(await callTool(message, key, inBatch)) }
    if (has('serves-unknown-method')) return {}
    if (modern) throw new HttpError(404, 'No such method.', { code: -32601 })
    throw Object.assign(new Error('No such method.'), { code: -32601 })
  }

  return async function answer(message, key, headers, inBatch) {
    const id = has('drops-id-zero') ? message.id || null : message.id
    try {
      return { jsonrpc: '2.0', id, result: await resultOf(message, key, headers, inBatch) }
    } catch (error) {
      if (error instanceof HttpError || !error.code) throw error
      return { jsonrpc: '2.0', id, error: { code: error.code, message: error.message } }
    }
  }
}
