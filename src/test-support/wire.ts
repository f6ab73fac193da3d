import { request } from 'node:http'
import { text as readText } from 'node:stream/consumers'
import { Ajv2020 } from 'ajv/dist/2020.js'
import { expect } from 'vitest'

export const HEADERS = { accept: 'application/json, text/event-stream', 'content-type': 'application/json' }

export const rpc = (method, params, id = 1) => ({ jsonrpc: '2.0', id, method, params })
export const toolCall = (name, args = {}, id = 1) => rpc('tools/call', { name, arguments: args }, id)

const checkers = new WeakMap()

/** Every reply that a test sees must be one that the service's own OpenAPI document describes. */
function expectDocumented({ status, json }, { documents: { openapi } }) {
  if (!checkers.has(openapi))
    checkers.set(openapi, new Ajv2020({ strict: false, validateFormats: false }).addSchema(openapi, 'api'))
  const ajv = checkers.get(openapi)
  const conforms = (pointer, value) =>
    expect(ajv.validate(`api#${pointer}`, value) || ajv.errors, JSON.stringify(value)).toBe(true)

  expect(Object.keys(openapi.paths['/mcp'].post.responses)).toContain(String(status))
  if (json === undefined) return
  conforms(`/paths/~1mcp/post/responses/${status}/content/application~1json/schema`, json)
  for (const { result } of [json].flat()) if (result?.isError) conforms('/components/schemas/ToolError', result)
}

/** Plain node:http, which unlike fetch sends exactly the headers given. One set to undefined is left out. */
export function send(url, { method = 'POST', headers = {}, body } = {}) {
  return new Promise((resolve, reject) => {
    const given = Object.fromEntries(Object.entries(headers).filter(([, value]) => value !== undefined))
    const outgoing = request(url, { method, headers: given }, async (response) => {
      const text = await readText(response).catch(reject)
      const isJson = response.headers['content-type']?.startsWith('application/json')
      resolve({
        status: response.statusCode,
        headers: response.headers,
        text,
        json: isJson && text ? JSON.parse(text) : undefined,
      })
    })
    outgoing.on('error', reject)
    if (typeof body === 'function') body(outgoing)
    else outgoing.end(body)
  })
}

export function wireTo(url, token, definition) {
  /** `body` is a message, raw text or bytes, or a function that writes to the request. */
  async function post(body, headers = {}) {
    const isRaw = typeof body === 'string' || typeof body === 'function' || body instanceof Uint8Array
    const reply = await send(url, {
      headers: { ...HEADERS, authorization: token && `Bearer ${token}`, ...headers },
      body: isRaw ? body : JSON.stringify(body),
    })
    expectDocumented(reply, definition)
    return reply
  }

  /** The reply, with `code` for a refusal of either style, `sentence` for its text and `output` for a success. */
  async function call(name, args, headers) {
    const reply = await post(toolCall(name, args), headers)
    const { result, error } = reply.json
    const refusal = error?.data ?? result._meta?.['lintel/error']
    const sentence = error?.message ?? result.content[0]?.text
    return {
      ...reply,
      result,
      code: refusal?.code,
      retryAfter: refusal?.retryAfter,
      sentence,
      output: result?.structuredContent,
    }
  }

  return { post, call, ping: (headers) => post(rpc('ping'), headers) }
}
