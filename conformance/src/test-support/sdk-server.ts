import { randomUUID } from 'node:crypto'
import { json } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js'
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js'
import { z } from 'zod'
import { listen } from './harness.js'

const KEYS = {
  tk_4f9a1c77e0b2d653: { team: 'red' },
  tk_90c3be51a7d4f028: { team: 'red' },
  tk_1d7e6b03c9f58a42: { team: 'blue' },
  tk_b85f20d6e4a1397c: { team: 'red', viewer: true },
}
const WINDOW = 1000

/** As somebody would write it by hand: no schemas, no revisions, no algorithm. */
export const sdkContract = `
lintel: 1
name: todo
missingScope: tool-error
scopes: { view: {}, edit: { implies: [view] } }
limits:
  per-token: { counts: messages, per: key, max: 40, window: 1s }
  edits: { counts: calls, kind: acting, per: account, max: 15, window: 1s, algorithm: fixed }
resources:
  task: { source: { tool: add_task, at: /id }, read: show_task, remove: drop_task }
tools:
  list_tasks: { kind: reading, scopes: [view], example: {} }
  show_task: { kind: reading, scopes: [view], ids: { /id: task }, example: { id: 1 } }
  add_task: { kind: acting, scopes: [edit], example: { title: Water the plants } }
  drop_task: { kind: acting, destructive: true, scopes: [edit], ids: { /id: task }, example: { id: 1 } }
`

/**
 * A server on the official SDK, with sessions, event streams, numeric ids, fixed windows and its own wording. With
 * `turnAfter`, one window ends just after that many edits, and the refusal of the last comes late, as on a busy machine.
 */
export async function startSdkServer({ idleMs = Number.POSITIVE_INFINITY, turnAfter = 0 } = {}) {
  const tasks = new Map()
  const sessions = new Map()
  const counts = new Map()
  let lastId = 0
  let turnedAt = 0

  // Refused requests count too, as they do in most limiters.
  function over(name, max, amount = 1) {
    const slot = `${name}@${Math.floor((Date.now() - turnedAt) / WINDOW)}`
    counts.set(slot, (counts.get(slot) ?? 0) + amount)
    if (name === 'red' && !turnedAt && counts.get(slot) === turnAfter) turnedAt = Date.now()
    return counts.get(slot) > max
  }

  function serverFor({ team, viewer }) {
    const server = new McpServer({ name: 'todo', version: '3.1.4' })
    const mine = (id) => {
      if (tasks.get(id)?.team !== team) throw new Error(`Task #${id}? Never heard of it.`)
      return tasks.get(id)
    }
    const tool = (name, edits, inputSchema, handler) =>
      server.registerTool(name, { inputSchema }, async (input) => {
        if (edits && viewer) throw new Error('Look, but do not touch.')
        if (edits && over(team, 15)) {
          if (Date.now() - turnedAt < 50) await sleep(0.4 * WINDOW)
          throw new Error('Catch your breath.')
        }
        return { content: [{ type: 'text', text: JSON.stringify(handler(input)) }] }
      })
    tool('list_tasks', false, {}, () => [...tasks.values()].filter((task) => task.team === team))
    tool('show_task', false, { id: z.number().int() }, ({ id }) => ({ ...mine(id), now: Date.now() }))
    tool('drop_task', true, { id: z.number().int() }, ({ id }) => ({ dropped: tasks.delete(mine(id).id) }))
    tool('add_task', true, { title: z.string().min(1).max(60), due: z.iso.date().optional() }, (input) => {
      tasks.set(++lastId, { ...input, id: lastId, team })
      return { id: lastId }
    })
    return server
  }

  const { origin, close } = await listen(async (request, response) => {
    const refuse = (status, text, headers) => response.writeHead(status, headers).end(text)
    const token = request.headers.authorization?.slice('bearer '.length)
    if (!KEYS[token]) return refuse(401, `Who goes there? (${randomUUID()})`, { 'www-authenticate': 'Bearer' })
    const body = await json(request).catch(() => null)
    if (over(token, 40, [body].flat().length)) return refuse(429, 'Patience.', { 'retry-after': '1' })
    const sessionId = request.headers['mcp-session-id']
    let session = sessions.get(sessionId)
    if (sessionId && (session?.token !== token || Date.now() - session.usedAt > idleMs)) return refuse(404, 'Gone.')
    if (!session) {
      const onsessioninitialized = (id) => sessions.set(id, session)
      const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: randomUUID, onsessioninitialized })
      session = { token, transport }
      await serverFor(KEYS[token]).connect(transport)
    }
    session.usedAt = Date.now()
    await session.transport.handleRequest(request, response, body)
  })

  const [one, two, other, viewer] = Object.keys(KEYS)
  const keys = {
    primary: [one, two],
    other,
    scoped: { token: viewer, scopes: ['view'] },
    revoked: 'tk_0000aaaa1111bbbb',
  }
  return { target: { url: `${origin}/mcp`, contract: 'todo.yaml', allow: { writes: true }, keys }, tasks, close }
}
