import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { text } from 'node:stream/consumers'
import { serve } from 'h3/node'
import { afterAll, beforeAll, expect, test, vi } from 'vitest'
import { POSTGRES } from '../../src/test-support/database.js'
import { startServer } from '../../src/test-support/server.js'
import { createBackend } from './backend.js'
import helpdesk from './src/services/helpdesk/index.js'

let interfere = () => undefined
let backend = null
let server = null
const people = {}

beforeAll(async () => {
  backend = await serve(
    createBackend().use(() => interfere()),
    { hostname: '127.0.0.1', port: 0, silent: true, gracefulShutdown: false },
  ).ready()
  vi.stubEnv('HELPDESK_API', backend.url)
  server = await startServer(helpdesk)
  for (const [externalId, plan] of [
    ['org_1', 'free'],
    ['org_2', 'pro'],
  ]) {
    await server.accounts.upsert({ externalId, plan })
    people[plan] = await Promise.all(['user_1', 'user_2'].map((user) => server.key({ externalId }, { user })))
  }
})
afterAll(() => Promise.all([server.close(), backend.close(true)]))

test("colleagues share their organisation's tickets, and another organisation finds none of them", async () => {
  const { ticketId } = (await people.free[0].call('open_ticket', { subject: 'Help' })).output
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
