import { execSync } from 'node:child_process'
import { cpSync, mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { parse } from 'yaml'
import { lintel, ROOT, serve } from '../../scripts/lib/cli.js'
import { crowd } from '../test-support/crowd.js'
import { createTestDatabase, POSTGRES } from '../test-support/database.js'
import { notes } from '../test-support/notes.js'
import { startServer } from '../test-support/server.js'
import { HEADERS, send, toolCall } from '../test-support/wire.js'

const place = {}
let database = null
let server = null

beforeAll(async () => {
  database = await createTestDatabase('notes')
  Object.assign(place, { cwd: join(database.settings.dataDir, 'my project'), env: database.env })
  cpSync(join(ROOT, 'src/test-support/project'), place.cwd, { recursive: true })
  mkdirSync(join(place.cwd, 'node_modules'), { recursive: true })
  symlinkSync(ROOT, join(place.cwd, 'node_modules/lintel'))
  server = await serve([], place)
})
afterAll(async () => {
  await server?.stop()
  await database.remove()
})

async function json(command) {
  const { status, stdout, stderr } = await lintel([...command.split(' '), '--json'], place)
  expect(status, stderr).toBe(0)
  return JSON.parse(stdout)
}
const call = (token, name, args) =>
  send(server.url, {
    headers: { ...HEADERS, authorization: `Bearer ${token}` },
    body: JSON.stringify(toolCall(name, args)),
  })
const creditsOf = async (token) => (await call(token, 'get_credits')).json.result.structuredContent

test('only the embedded database gets a demo account, and only its owner can reach its server', async () => {
  if (POSTGRES) return expect(server.demoKey).toBeUndefined()
  expect(await creditsOf(server.demoKey)).toMatchObject({ balance: 1000 })
  const channel = join(database.settings.dataDir, 'notes/channel.json')
  expect(statSync(channel).mode & 0o777).toBe(0o600)
  expect(
    (await send(`http://127.0.0.1:${JSON.parse(readFileSync(channel, 'utf8')).port}`, { body: '{}' })).status,
  ).toBe(401)
})

test('accounts, credits and keys work while the server runs, and after it is killed', async () => {
  await json('accounts create ann --credits 5 --trial-ends 2099-01-01')
  const key = await json('keys create --account ann --scopes notes:read --daily-credits 4')
  expect(Object.keys(key)).toEqual(['id', 'token'])
  await json('credits grant ann 7 --idempotency-key a')
  expect(await creditsOf(key.token)).toMatchObject({ balance: 12 })

  await server.stop('SIGKILL')
  const [spent, updated] = await Promise.all([
    json('credits spend ann 2'),
    json(`keys update ${key.id} --daily-credits none`),
  ])
  expect([spent.balance, updated.dailyCredits]).toEqual([10, null])
  server = await serve([], place)
  expect(server.demoKey).toBeUndefined()
  expect(await creditsOf(key.token)).toMatchObject({ balance: 10 })
  await json(`keys revoke ${key.id}`)
  expect((await call(key.token, 'get_credits')).status).toBe(401)
})

test("an account's own limit is set and shown", async () => {
  await json('accounts create special')
  const own = { limit: 'key-messages', max: 'unlimited', until: '2099-01-31T00:00:00.000Z' }
  expect(await json('limits set special key-messages unlimited --until 2099-01-31')).toEqual(own)
  const [shown, refused] = await Promise.all([
    lintel(['limits', 'show', 'special'], place),
    lintel(['limits', 'set', 'special', 'key-messages', '-1'], place),
  ])
  expect(shown.stdout).toMatch(/key-messages +key +unlimited messages +own until 2099-01-31/)
  expect([refused.status, refused.stderr]).toEqual([1, expect.stringContaining('digits alone')])
})

test('one command says why a caller was refused, what it used, or what a request was charged', async () => {
  await json('accounts create =Zoë --credits 5')
  const { id, token } = await json('keys create --account =Zoë')
  const requestId = (await call(token, 'buy_note', { price: 2, maxCredits: 2 })).headers['x-request-id']
  await json(`keys revoke ${id}`)
  await call(token, 'echo')
  // Only the embedded database's server can be asked for what it has not stored yet.
  const refusals = async () => (await lintel(['activity', '=Zoë', '--refused'], place)).stdout
  await expect.poll(refusals, { timeout: 20_000 }).toMatch(new RegExp(`^=Zoë +unauthorized +revoked +1 .* ${id}`, 'm'))
  const [usage, entry] = await Promise.all([
    lintel(['usage', '--account', '=Zoë', '--csv'], place),
    lintel(['credits', 'history', '--request', requestId], place),
  ])
  expect(usage.stdout).toMatch(/account,tool,day,calls,credits,.*\r\n'=Zoë,buy_note,[\d-]{10},1,2,.*\r\n$/)
  expect(entry.stdout).toMatch(new RegExp(`^=Zoë .* call +-2 .* ${requestId}$`, 'm'))
})

test('a cut list says how to go on, and JSON is whole unless a limit is asked for', async () => {
  const { id } = await json('accounts create many')
  await server.stop()
  const filling = await startServer(notes, { database })
  await crowd(filling.sql, id, { keys: 1005, days: 0 }).finally(filling.close)
  server = await serve([], place)

  const list = (...options) => lintel(['keys', 'list', '--account', 'many', ...options], place)
  const continuation = (text) => /There are more.* (--before) (\S+),/.exec(text).slice(1)
  const idsIn = (text) => text.match(/^[\da-f-]{36}/gm)
  const [whole, text, cut] = await Promise.all([list('--json'), list(), list('--json', '--limit', '2')])
  const ids = JSON.parse(whole.stdout).map((key) => key.id)
  expect([new Set(ids).size, ids.length, whole.stderr]).toEqual([1005, 1005, ''])
  expect([JSON.parse(cut.stdout).length, continuation(cut.stderr)]).toEqual([2, ['--before', ids[1]]])
  expect(idsIn(text.stdout)).toEqual(ids.slice(0, 100))

  const rest = await list(...continuation(text.stdout), '--all')
  expect(idsIn(rest.stdout)).toEqual(ids.slice(100))
  expect(rest.stdout).not.toContain('There are more')
})

test('a mistake is one sentence and exit code 1', async () => {
  const mistakes = await Promise.all([
    lintel(['credits', 'spend', 'ann', '999'], place),
    lintel(['keys', 'list', '--service', 'x'], place),
    lintel(['credits', 'add', 'ann', '5'], place),
    lintel(['serve', '--port=4000'], place),
    lintel(['serve', '--reload'], place),
  ])
  expect(mistakes).toEqual([
    { status: 1, stdout: '', stderr: 'Cannot take 999 credits: the balance is 10.\n' },
    { status: 1, stdout: '', stderr: 'There is no service named x. Choose one with --service: notes.\n' },
    {
      status: 1,
      stdout: '',
      stderr: "error: unknown command 'add'. The commands are grant, spend, history, verify.\n",
    },
    {
      status: 1,
      stdout: '',
      stderr: "error: unknown option '--port=4000'. Set the environment variable PORT instead.\n",
    },
    {
      status: 1,
      stdout: '',
      stderr: "error: unknown option '--reload'. The options are --service, --json, --overlay, --watch.\n",
    },
  ])
})

test("fixtures print a target whose hooks work from anywhere, and one run's removal spares another", async () => {
  const { keys, hooks } = parse((await lintel(['fixtures', '--url', server.url, '--run', 'a'], place)).stdout)
  const kept = await json(`fixtures --url ${server.url} --run ab`)
  const statusOf = async (token) => (await call(token, 'echo')).status
  expect(
    await Promise.all(
      [keys.primary[0].token, keys.scoped[0].token, keys.revoked, keys.expired, keys.unverified].map(statusOf),
    ),
  ).toEqual([200, 403, 401, 401, 401])

  await call(keys.lowCredits.token, 'buy_note', { price: 9, maxCredits: 9 })
  execSync(hooks.revoke.command, { cwd: '/', env: { ...process.env, DATABASE_URL: place.env.DATABASE_URL } })
  expect([await statusOf(hooks.revoke.token), (await creditsOf(keys.lowCredits.token)).balance]).toEqual([401, 0])
  execSync(hooks.teardown, { cwd: '/', env: { ...process.env, DATABASE_URL: place.env.DATABASE_URL } })
  expect([await statusOf(hooks.revoke.token), (await creditsOf(keys.lowCredits.token)).balance]).toEqual([200, 9])

  await json('fixtures --remove --run a')
  expect([await statusOf(keys.primary[0].token), await statusOf(kept.keys.primary[0].token)]).toEqual([401, 200])
})

test('editing a limit and a sentence in YAML changes the server, the contract and the page', async () => {
  const spec = join(place.cwd, 'spec/notes/notes.yaml')
  const edited = readFileSync(spec, 'utf8').replace('max: 100000', 'max: 11')
  writeFileSync(spec, `${edited}sentences:\n  rate_limited: Easy now, {max} is plenty.\n`)
  expect(await server.stop()).toBe(0)
  await json('generate')
  server = await serve([], place)

  const { token } = await json('keys create --account ann')
  const replies = await Promise.all(Array.from({ length: 12 }, () => call(token, 'echo')))
  expect(replies.flatMap((reply) => reply.json.error?.message ?? [])).toEqual(['Easy now, 11 is plenty.'])
  const contract = await (await fetch(new URL('/.well-known/lintel-contract.json', server.url))).json()
  expect(contract.limits['key-messages'].max).toBe(11)
  expect(readFileSync(join(place.cwd, 'generated/notes/limits-and-errors.md'), 'utf8')).toMatch(/\b11\b[\s\S]*Easy now/)
})
