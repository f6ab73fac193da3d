import { rm } from 'node:fs/promises'
import { expect, onTestFinished, test } from 'vitest'
import { startCluster } from '../../scripts/lib/postgres.js'
import { createTestDatabase, POSTGRES } from '../test-support/database.js'
import { notes } from '../test-support/notes.js'
import { startServer } from '../test-support/server.js'

const limitOf = (window, tool = 'echo') => ({ counts: 'calls', tools: [tool], per: 'account', max: 3, window })
const thrice = async (caller, tool) =>
  (await Promise.all([1, 2, 3].map(() => caller.call(tool)))).map(({ code }) => code)
const ADMITTED = Array(3).fill(undefined)
const REFUSED = Array(3).fill('rate_limited')

test("use counts after a restart that changes its limit's window", async () => {
  const database = await createTestDatabase('notes')
  onTestFinished(database.remove)
  let token = null
  for (const window of ['1m', '24h', '2m']) {
    const server = await startServer(notes, { database, overlay: { limits: { few: limitOf(window) } } })
    const expected = token ? REFUSED : ADMITTED
    token ??= (await server.caller()).token
    expect(await thrice(server.wire(token), 'echo').finally(server.close)).toEqual(expected)
  }
})

test.skipIf(!POSTGRES)('windows over five minutes survive a crash of Postgres', async () => {
  const cluster = await startCluster({ fsync: 'off' })
  onTestFinished(cluster.remove)
  const limits = { daily: limitOf('24h'), longer: limitOf('301s', 'whoami') }
  const server = await startServer(notes, {
    database: await createTestDatabase('notes', { server: cluster.url }),
    overlay: { limits },
  })
  onTestFinished(server.close)
  onTestFinished(() => rm(server.database.settings.dataDir, { recursive: true }))
  const caller = await server.caller()
  expect([await thrice(caller, 'echo'), await thrice(caller, 'whoami')]).toEqual([ADMITTED, ADMITTED])

  cluster.stop('immediate')
  cluster.start()
  await expect.poll(async () => (await caller.ping()).status, { timeout: 20_000 }).toBe(200)
  expect([await thrice(caller, 'echo'), await thrice(caller, 'whoami')]).toEqual([REFUSED, REFUSED])
})
