import { text } from 'node:stream/consumers'
import { listen, runKit } from './harness.js'

export const result = (value = {}) => ({ content: [{ type: 'text', text: JSON.stringify(value) }] })
export const toolError = (words) => ({ content: [{ type: 'text', text: words }], isError: true })
export const TOO_MANY = { status: 429, headers: { 'retry-after': '1' } }

/**
 * A keyless server whose tools are functions of their input and of how often they have been called.
 * Each gives a result, `{ status, headers }` for an HTTP refusal, or 'hang up'.
 */
export async function startLoadServer(tools) {
  const calls = []
  const counts = new Map()
  const answerTo = async ({ method, params }) => {
    if (method === 'initialize') {
      return { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'Loaded' } }
    }
    const listed = (name) => ({ name, inputSchema: { type: 'object' }, annotations: { readOnlyHint: true } })
    if (method === 'tools/list') return { tools: Object.keys(tools).map(listed) }
    if (method !== 'tools/call') return {}
    const { name, arguments: input } = params
    calls.push({ name, input, at: performance.now() })
    counts.set(name, (counts.get(name) ?? 0) + 1)
    return tools[name](input, counts.get(name))
  }
  const server = await listen(async (request, response) => {
    if (request.method !== 'POST') return response.writeHead(404).end()
    const message = JSON.parse(await text(request))
    if (message.id === undefined) return response.writeHead(202).end()
    const answer = await answerTo(message)
    if (answer === 'hang up') return request.socket.destroy()
    if (answer.status) return response.writeHead(answer.status, answer.headers).end()
    response.setHeader('content-type', 'application/json')
    response.end(JSON.stringify({ jsonrpc: '2.0', id: message.id, result: answer }))
  })
  return { ...server, url: `${server.origin}/mcp`, calls }
}

/** Runs `load` against such a server. The contract takes each tool for a plain read, unless `contract.tools` has it. */
export async function runLoad(tools, line, { contract = {}, target, ...options } = {}) {
  const server = await startLoadServer(tools)
  const reads = Object.fromEntries(Object.keys(tools).map((name) => [name, { kind: 'reading', example: {} }]))
  try {
    const outcome = await runKit({
      ...options,
      command: 'load',
      args: line.split(' '),
      target: { url: server.url, auth: 'none', ...target },
      contract: { lintel: 1, name: 'Loaded', ...contract, tools: { ...reads, ...contract.tools } },
    })
    const check = (id) => outcome.report.checks.find((one) => one.id === id)
    return { ...outcome, load: outcome.report.load, check, calls: server.calls }
  } finally {
    await server.close()
  }
}
