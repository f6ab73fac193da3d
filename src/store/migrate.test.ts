import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { beforeAll, describe, expect, test } from 'vitest'
import { asAdministrator, createTestDatabase, POSTGRES } from '../test-support/database.js'
import { notes, useNotesServer } from '../test-support/notes.js'
import { startServer } from '../test-support/server.js'
import { migrate } from './migrate.js'
import { readMigrationFolder } from './migration-files.js'

const server = useNotesServer()

function migrateWith(files, service = 'notes') {
  const folder = join(server.database.settings.dataDir, crypto.randomUUID())
  mkdirSync(folder)
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text)
  return migrate(server.runtime.database, { service, folder: readMigrationFolder(folder), userTables: [] })
}

test('files run once, in the order of their numbers, however they were saved', async () => {
  const files = {
    '2_a.sql': '\ufeffcreate table a\r\n(id int);',
    '10_b.sql': 'alter table a add b int',
    'notes.txt': '!',
  }
  expect(await migrateWith(files)).toEqual(['service/2_a.sql', 'service/10_b.sql'])
  expect(await migrateWith({ ...files, '2_a.sql': 'create table a\n(id int);' })).toEqual([])
  await expect(migrateWith({ ...files, '2_a.sql': 'create table a (id text);' })).rejects.toThrow(
    POSTGRES ? /2_a.sql has changed.*in a new file\.$/ : /2_a.sql has changed.*delete \.lintel/,
  )
})

test('a failing file names its line and leaves nothing', async () => {
  await expect(migrateWith({ '3_c.sql': 'create table c (id int);\n\nselect nothing;' })).rejects.toThrow(
    /3_c.sql:3: column "nothing"/,
  )
  expect((await server.sql`select to_regclass('c') as c`)[0].c).toBeNull()
})

test("another service's database, and one from a newer Lintel, are refused", async () => {
  await expect(migrateWith({}, 'other')).rejects.toThrow(/belongs to the service "notes"/)
  await server.sql`insert into lintel.migrations (source, name, checksum) values ('lintel', '9999_future.sql', '')`
  await expect(migrateWith({})).rejects.toThrow(/newer Lintel/)
  await server.sql`delete from lintel.migrations where name = '9999_future.sql'`
})

describe('an applied migration', () => {
  const SCALE = 'update prices set n = n * 100'
  const price = async () => (await server.sql`select n from prices`)[0].n
  beforeAll(() => migrateWith({ '20_prices.sql': 'create table prices as select 1 as n', '21_scale.sql': SCALE }))

  test('is recognised under another name, even one that another file had', async () => {
    expect(await migrateWith({ '0021_cents.sql': SCALE })).toEqual([])
    expect(await migrateWith({ '0021_cents.sql': 'select 1', '0022_cents.sql': SCALE })).toEqual([
      'service/0021_cents.sql',
    ])
    expect(await migrateWith({ '0021_cents.sql': SCALE, '0022_cents.sql': 'select 1' })).toEqual([])
    expect(await price()).toBe(100)
  })

  test.each(['21_in_cents.sql', '0030-cents.sql'])('does not run again as %s with an edit', async (name) => {
    await expect(migrateWith({ [name]: `-- In cents.\n${SCALE}` })).rejects.toThrow(/may be 002\d_cents.sql.*Restore/)
    expect(await price()).toBe(100)
  })

  test('can be repeated by a copy beside it', async () => {
    const files = { '0021_cents.sql': SCALE, '0022_cents.sql': 'select 1', '0023_again.sql': SCALE }
    expect(await migrateWith(files)).toEqual(['service/0023_again.sql'])
    expect(await price()).toBe(10_000)
  })
})

test("a migration's settings end with it", async () => {
  await migrateWith({ '40_dump.sql': "set time zone 'Asia/Tokyo'; select set_config('search_path', '', false)" })
  const settings = await Promise.all(
    [1, 2, 3].map(() => server.sql`select current_setting('timezone') as zone, to_regclass('notes')`),
  )
  for (const [{ zone, to_regclass }] of settings) expect([zone === 'Asia/Tokyo', to_regclass]).toEqual([false, 'notes'])
})

test("another release's functions stay, and this one's come back if it starts again", async () => {
  await server.sql.unsafe(`
    create schema lintel_0123456789ab;
    create function lintel_0123456789ab.hold() returns int language sql return 1;
    create or replace function lintel.user_id() returns text language sql return 'changed';
    update lintel.settings set value = 'lintel_0123456789ab' where name = 'functions'`)
  await migrateWith({})
  expect([...(await server.sql`select lintel_0123456789ab.hold(), lintel.user_id()`)]).toEqual([
    { hold: 1, user_id: null },
  ])
})

test.skipIf(!POSTGRES)(
  'a migration gives way to calls while a long reader has its table, and is applied after',
  async () => {
    const caller = await server.caller()
    const reader = await server.sql.reserve()
    await reader`begin`
    await reader`select from notes`
    const migrated = migrateWith({ '50_colour.sql': 'alter table notes add colour text' })
    const waiting = () => server.sql`select from pg_locks where relation = 'notes'::regclass and not granted`
    await expect.poll(waiting, { interval: 5, timeout: 20_000 }).toHaveLength(1)
    const { code } = await caller.call('create_note', { text: 'Hello' })
    await reader`commit`.finally(() => reader.release())
    expect([code, await migrated]).toEqual([undefined, ['service/50_colour.sql']])
  },
)

test.skipIf(POSTGRES)('a second server is kept off the embedded database', async () => {
  await expect(startServer(notes, { database: server.database })).rejects.toThrow(
    /Another process has the embedded database/,
  )
})

describe.skipIf(!POSTGRES)('an owner who is no superuser', () => {
  async function databaseOf(attributes, name) {
    const database = await createTestDatabase('notes')
    const url = new URL(database.settings.databaseUrl)
    url.username = name ?? `owner_${url.pathname.slice(1)}`
    await asAdministrator(
      `create role ${url.username} login ${attributes}; alter database ${url.pathname.slice(1)} owner to ${url.username}`,
    )
    database.settings.databaseUrl = url.href
    return { database, grantRole: () => asAdministrator(`grant lintel_handler to ${url.username}`) }
  }

  test("may be named lintel, like Lintel's schema", async () => {
    const { database, grantRole } = await databaseOf('nocreaterole', 'lintel')
    await grantRole()
    const started = await startServer(notes, { database })
    const { code } = await (await started.caller()).call('create_note', { text: 'Hello' })
    await started.close()
    await database.remove()
    await asAdministrator('drop role lintel')
    expect(code).toBeUndefined()
  })

  test('is told what it lacks, and with the role made beforehand, instances that start together migrate once', async () => {
    const { database, grantRole } = await databaseOf('nocreaterole')
    await expect(startServer(notes, { database })).rejects.toThrow(/grant lintel_handler to/)
    await grantRole()
    const servers = await Promise.all([1, 2, 3].map(() => startServer(notes, { database })))
    const caller = await servers[0].caller({ credits: 1 })
    expect((await servers[2].wire(caller.token).call('buy_note', { price: 1, maxCredits: 1 })).code).toBeUndefined()
    await Promise.all(servers.map((started) => started.close()))
    await database.remove()
  })
})
