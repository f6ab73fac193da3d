import { mkdirSync, mkdtempSync, readdirSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { connect, serve } from '../index.js'
import { readSettings } from '../runtime/settings.js'
import { notes } from '../test-support/notes.js'
import { createTestClient } from '../testing/index.js'
import { assertDatabaseChosen } from './database-choice.js'

let folder = ''

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'lintel-test-'))
  vi.spyOn(process, 'cwd').mockReturnValue(folder)
  for (const name of ['DATABASE_URL', 'LINTEL_DATA_DIR', 'LINTEL_PUBLIC_URL']) vi.stubEnv(name, '')
})
afterEach(() => {
  vi.restoreAllMocks()
  vi.unstubAllEnvs()
  rmSync(folder, { recursive: true })
})

const refusal = { code: 'setup', message: expect.stringMatching(/^DATABASE_URL is not set/) }
const choosing = (options) => () => assertDatabaseChosen('notes', readSettings(options))

test.each([
  ['NODE_ENV', 'production'],
  ['LINTEL_PUBLIC_URL', 'https://mcp.example.com'],
  ['LINTEL_PUBLIC_URL', 'http://127.0.0.1.example.com'],
])('with %s=%s the library stops, and creates nothing', async (name, value) => {
  vi.stubEnv(name, value)
  await expect(serve(notes, { port: 0 })).rejects.toMatchObject(refusal)
  const lintel = connect(notes, { databaseUrl: undefined })
  await expect(lintel.accounts.update('ann', { verified: false })).rejects.toMatchObject(refusal)
  await lintel.close()
  expect(readdirSync(folder)).toEqual([])
})

test('a public URL counts as an option too, unless it is on loopback', () => {
  expect(choosing({ publicUrl: 'https://mcp.example.com' })).toThrow('the public URL is https://mcp.example.com')
  for (const host of ['localhost:3000', '127.0.0.2', '[::1]', 'app.localhost']) {
    expect(choosing({ publicUrl: `http://${host}` })).not.toThrow()
  }
})

test("a data folder that is named, or the service's own that exists, is a choice", () => {
  vi.stubEnv('NODE_ENV', 'production')
  expect(choosing({ dataDir: '.lintel' })).not.toThrow()
  mkdirSync(join(folder, '.lintel/other'), { recursive: true })
  expect(choosing()).toThrow('NODE_ENV is production')
  vi.stubEnv('LINTEL_DATA_DIR', 'elsewhere')
  expect(choosing()).not.toThrow()
  vi.stubEnv('LINTEL_DATA_DIR', '')
  mkdirSync(join(folder, '.lintel/notes'))
  expect(choosing()).not.toThrow()
})

test('lintel/testing works all the same', async () => {
  vi.restoreAllMocks()
  vi.stubEnv('NODE_ENV', 'production')
  const lintel = await createTestClient(notes)
  const agent = await lintel.agent({ user: undefined, credits: 2, scopes: ['notes:read'] })
  expect(await agent.call('get_credits', {}).finally(lintel.close)).toMatchObject({ balance: 2 })
})
