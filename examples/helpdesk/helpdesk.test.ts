import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { text } from 'node:stream/consumers'
import { serve } from 'h3/node'
import { afterAll, beforeAll, expect, test, vi } from 'vitest'
import { POSTGRES } from '../../src/test-support/database.js'
import { startServer } from '../../src/test-support/server.js'
import { createBackend } from './backend.js'
import helpdesk from './src/services/helpdesk/index.js'

const TOKEN = 'the-token-of-the-service'
let interfere = () => undefined
let backend = null
let server = null
const people = {}

/** Calls with a key that the back end has made, in the back end's own header. */
async function customer(member) {
  const request = { method: 'POST', headers: { authorization: `Bearer ${TOKEN}` }, body: JSON.stringify(member) }
  const { key } = await (await fetch(new URL('/keys', backend.url), request)).json()
  return { call: (tool, input) => server.wire().call(tool, input, { 'x-api-key': key }) }
}

beforeAll(async () => {
  backend = await serve(
    createBackend(TOKEN).use(({ url }) => (url.pathname === '/me' ? undefined : interfere())),
    { hostname: '127.0.0.1', port: 0, silent: true, gracefulShutdown: false },
  ).ready()
  vi.stubEnv('HELPDESK_API', backend.url).stubEnv('HELPDESK_TOKEN', TOKEN)
  server = await startServer(helpdesk)
  for (const [organisation, plan] of [
    ['org_1', 'free'],
    ['org_2', 'pro'],
  ]) {
    people[plan] = await Promise.all(['user_1', 'user_2'].map((user) => customer({ organisation, plan, user })))
  }
})
afterAll(() => Promise.all([server.close(), backend.close(true)]))

test("colleagues share their organisation's tickets, and another organisation finds none of them", async () => {
  const { id: ticketId } = (await people.free[0].call('open_ticket', { subject: 'Help' })).output
  const commented = await people.free[1].call('comment_on_ticket', { ticketId, text: 'On it' })
  expect(commented.output.comments).toEqual([{ author: 'user_2', text: 'On it' }])

  const answers = await Promise.all(
    [ticketId, 'none', '../tickets'].map((id) => people.pro[0].call('delete_ticket', { ticketId: id })),
  )
  expect(answers[0].code).toBe('not_found')
  expect(new Set(answers.map((answer) => answer.text)).size).toBe(1)
  expect((await people.pro[0].call('search_tickets')).output.tickets).toEqual([])
  expect((await people.free[0].call('search_tickets')).output.tickets).toHaveLength(1)
})

test.each([
  [429, 'upstream_limited'],
  [503, 'upstream_unavailable'],
])("the back end's %i is passed on with its wait, and never taken for a missing ticket", async (status, code) => {
  interfere = () => new Response(null, { status, headers: { 'retry-after': '17' } })
  expect(await people.pro[1].call('get_ticket', { ticketId: 'any' })).toMatchObject({ code, retryAfter: 17 })
})

test('a slow back end holds no database connection', async () => {
  const waiting = []
  interfere = () => new Promise((resolve) => waiting.push(resolve))
  const calls = Array.from({ length: 20 }, () => people.pro[0].call('open_ticket', { subject: 'Slow' }))
  await expect.poll(() => waiting.length, { timeout: 20_000 }).toBe(20)
  expect(server.sql.stats.leased).toBe(0)
  for (const resume of waiting) resume()
  expect((await Promise.all(calls)).filter((call) => call.code)).toEqual([])
})

// Once is enough, so it goes with the Postgres half of the tests.
test.runIf(POSTGRES)('the kit passes it with --strict', { timeout: 300_000 }, async () => {
  interfere = () => undefined
  const options = ['--project', import.meta.dirname, '--service', 'helpdesk', '--window', '2s']
  const run = spawn('npm', ['run', '-s', 'conformance', '--', ...options], { stdio: ['ignore', 'pipe', 'ignore'] })
  const [report, [status]] = await Promise.all([text(run.stdout), once(run, 'exit')])
  expect(status, report).toBe(0)
})
