import postgres from 'postgres'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { findPgBouncer, startPgBouncer } from '../../../scripts/lib/pgbouncer.js'
import { MODERN_REVISION } from '../../definition/revisions.js'
import { createTestDatabase, POSTGRES } from '../../test-support/database.js'
import { gate, notes } from '../../test-support/notes.js'
import { startServer } from '../../test-support/server.js'
import { HEADERS, rpc } from '../../test-support/wire.js'

const EVENTUALLY = { timeout: 5000 }
const times = (count, act) => Array.from({ length: count }, act)
const buy = (caller, more) => caller.call('buy_note', { price: 1, maxCredits: 1, ...more })
const ROUTES = [['directly', undefined], ...(findPgBouncer() ? [['through PgBouncer', startPgBouncer]] : [])]

// `describe.for` ignores `skipIf`.
describe.for(ROUTES)('with Postgres reached %s,', { skip: !POSTGRES }, ([, startPooler]) => {
  let [database, pooler, server, outside] = []
  beforeAll(async () => {
    database = await createTestDatabase('notes')
    const { databaseUrl } = database.settings
    pooler = await startPooler?.(databaseUrl)
    server = await startServer(notes, { database, settings: { databaseUrl: pooler?.url ?? databaseUrl } })
    outside = postgres(databaseUrl)
  })
  afterAll(async () => {
    await Promise.all([server.close(), outside.end()])
    pooler?.remove()
    await database.remove()
  })

  const busy = () =>
    outside`
    select query from pg_stat_activity
    where datname = current_database() and (wait_event = 'PgSleep' or wait_event_type = 'Lock')`.then((rows) => [
      ...rows,
    ])

  async function locking(statement) {
    const connection = await outside.reserve()
    await connection`begin`
    await statement(connection)
    onTestFinished(() => connection`rollback`.finally(() => connection.release()))
  }

  async function expectServed() {
    const quiet = await server.caller({ credits: 1 })
    const { noteId } = (await buy(quiet)).output
    expect((await quiet.call('get_note', { noteId })).code).toBeUndefined()
  }

  test('an account with many open transactions waits behind itself, and another does not', async () => {
    const noisy = await server.caller({ credits: 20 })
    const { step, open } = gate()
    const calls = times(20, () => buy(noisy, { script: [step] }))
    const { connections } = server.runtime.database
    await expect.poll(() => [server.sql.stats.leased, connections.waiting], EVENTUALLY).toEqual([5, 15])
    await expectServed()
    open()
    expect((await Promise.all(calls)).map(({ code }) => code)).toEqual(Array(20).fill(undefined))
  })

  test('slow reads end with their calls, whether they ran or waited', async () => {
    const noisy = await server.caller()
    const calls = times(40, () => noisy.call('inspect', { script: ['pgSleep:60'] }))
    await expect.poll(busy).not.toEqual([])
    await expectServed()
    const codes = new Set((await Promise.all(calls)).map(({ code }) => code))
    expect([...codes].filter((code) => code !== 'overloaded')).toEqual(['internal'])
    await expect.poll(busy, EVENTUALLY).toEqual([])
    expect(server.runtime.database.connections.waiting).toBe(0)
  })

  test('a call that never gets a connection is overloaded, and runs nothing later', async () => {
    const noisy = await server.caller({ credits: 5 })
    const gates = times(5, gate)
    const calls = gates.map(({ step }) => buy(noisy, { script: [step] }))
    await Promise.all(gates.map(({ reached }) => reached))
    expect(await noisy.call('create_note', { text: 'Late' })).toMatchObject({ status: 503, code: 'overloaded' })
    for (const { open } of gates) open()
    await Promise.all(calls)
    expect((await noisy.call('list_notes')).output.notes).toEqual(Array(5).fill({ text: 'bought' }))
  })

  test('hanging up cancels the query', async () => {
    const { token } = await server.caller()
    const hangUp = new AbortController()
    const _meta = {
      'io.modelcontextprotocol/protocolVersion': MODERN_REVISION,
      'io.modelcontextprotocol/clientCapabilities': {},
    }
    const params = { name: 'keep_file', arguments: { action: 'store', script: ['pgSleep:60'] }, _meta }
    const protocol = { 'mcp-protocol-version': MODERN_REVISION, 'mcp-method': 'tools/call', 'mcp-name': 'keep_file' }
    const headers = { ...HEADERS, ...protocol, authorization: `Bearer ${token}` }
    const body = JSON.stringify(rpc('tools/call', params))
    fetch(server.url, { method: 'POST', headers, body, signal: hangUp.signal }).catch(() => {})
    await expect.poll(busy, EVENTUALLY).toHaveLength(1)
    hangUp.abort()
    await expect.poll(busy, EVENTUALLY).toEqual([])
  })

  test('the deadline ends a wait for the hold, the id check or the commit', async () => {
    const [holding, checking, committing] = await Promise.all(times(3, () => server.caller({ credits: 1 })))
    const { step, reached, open } = gate()
    const committed = buy(committing, { script: [step] })
    await reached
    const accounts = [holding.accountId, committing.accountId]
    await locking((sql) => sql`select from lintel.balances where account_id = any(${accounts}::uuid[]) for update`)
    open()
    const locked = locking((sql) => sql`lock table notes`)
    await expect.poll(busy, EVENTUALLY).toHaveLength(2)
    const replies = await Promise.all([buy(holding), buy(checking, { parentId: crypto.randomUUID() }), committed])
    await locked
    expect(replies.map(({ code }) => code)).toEqual(Array(3).fill('internal'))
    await expect.poll(busy, EVENTUALLY).toEqual([])
    expect((await committing.call('get_credits')).output).toMatchObject({ balance: 1, held: 0 })
  })

  test('a hundred clients mix id-checked reads and paid calls', async () => {
    const callers = await Promise.all(times(25, () => server.caller({ credits: 12 })))
    async function work(caller) {
      for (let round = 0; round < 3; round++) {
        const { noteId } = (await buy(caller)).output
        expect((await caller.call('get_note', { noteId })).code).toBeUndefined()
      }
    }
    await Promise.all(callers.flatMap((caller) => times(4, () => work(caller))))
    expect((await server.credits.verify()).ok).toBe(true)
  })
})
