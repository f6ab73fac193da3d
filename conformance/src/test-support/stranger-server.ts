import { randomUUID } from 'node:crypto'
import { text } from 'node:stream/consumers'
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js'
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js'
import { z } from 'zod'
import { listen, runKit } from './harness.js'

export const ENV = { MCP_KEY: 'sk-red-4f9a1c77e0b2d653', MCP_OTHER_KEY: 'sk-blue-1d7e6b03c9f58a42' }
export const READS = { readOnlyHint: true }

/** Tools as people write them: no hints on those that write, and ids in sentences. */
export function bookmarkTools({ leaks = false } = {}) {
  const saved = new Map()
  let lastId = 0
  const find = (id, team) => {
    if (!saved.has(id) || (saved.get(id).team !== team && !leaks)) throw new Error(`There is no bookmark ${id}.`)
    return saved.get(id)
  }
  const byId = { id: z.number().int() }
  const tools = {
    addBookmark: {
      input: { title: z.string().min(1) },
      run: ({ title }, team) => saved.set(++lastId, { title, team }) && `Saved 1 item as bookmark #${lastId}.`,
    },
    getBookmark: { input: byId, annotations: READS, run: ({ id }, team) => find(id, team).title },
    listBookmarks: {
      annotations: READS,
      run: (_, team) =>
        [...saved].flatMap(([id, mark]) => (mark.team === team ? `bookmark #${id}: ${mark.title}\n` : [])).join('') ||
        'None.',
    },
    deleteBookmark: { input: byId, run: ({ id }, team) => find(id, team) && saved.delete(id) && 'Gone.' },
  }
  return { tools, saved }
}

/**
 * Somebody else's server, on the official SDK and with no contract. `keyOf` finds the key in a request, and null means
 * that it takes none. `before` may answer a request itself, and returns true if it has.
 */
export async function startStranger({
  tools = bookmarkTools().tools,
  keyOf = ({ headers }) => headers.authorization?.slice('Bearer '.length),
  isOpen = () => false,
  before = () => false,
} = {}) {
  const sessions = new Map()
  const state = { calls: [], bodies: [], sessions, mostSessions: 0 }

  function serverFor(team) {
    const server = new McpServer({ name: 'stranger', version: '1.0.0' })
    for (const [name, { input = {}, run, ...config }] of Object.entries(tools)) {
      server.registerTool(name, { ...config, inputSchema: input }, async (args) => {
        state.calls.push({ name, args })
        return { content: [{ type: 'text', text: await run(args, team) }] }
      })
    }
    return server
  }

  const { origin, close } = await listen(async (request, response) => {
    const refuse = (status, headers) => response.writeHead(status, headers).end()
    if (before(request, response)) return
    if (!request.url.startsWith('/mcp')) return refuse(404)
    if (request.headers.origin) return refuse(403)
    const raw = await text(request)
    state.bodies.push(raw)
    const body = await new Response(raw).json().catch(() => null)
    const key = keyOf?.(request)
    const team = Object.values(ENV).includes(key) ? key : undefined
    if (keyOf && !team && !isOpen(body)) return refuse(401, { 'www-authenticate': 'Bearer' })
    const id = request.headers['mcp-session-id']
    if (id && (!sessions.has(id) || sessions.get(id).team !== team)) return refuse(404)
    const transport =
      sessions.get(id)?.transport ??
      new StreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        onsessioninitialized(id) {
          sessions.set(id, { team, transport })
          state.mostSessions = Math.max(state.mostSessions, sessions.size)
        },
        onsessionclosed: (id) => sessions.delete(id),
      })
    if (!id) await serverFor(team).connect(transport)
    await transport.handleRequest(request, response, body)
  })
  return { state, origin, url: `${origin}/mcp`, close }
}

/** Runs the kit once against such a server: by URL, or with `target`, which gets the URL. */
export async function runOnStranger({ server: behaviour, path = '/mcp', target, env = ENV, ...options } = {}) {
  const server = await startStranger(behaviour)
  try {
    const place = target ? { target: { url: server.url, ...target } } : { url: server.origin + path }
    return { ...(await runKit({ ...options, ...place, env })), server }
  } finally {
    await server.close()
  }
}
