import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { asAdministrator, createTestDatabase, POSTGRES } from '../test-support/database.js'
import { notes, useNotesServer } from '../test-support/notes.js'
import { startServer } from '../test-support/server.js'
import { prepareIdCheck } from './id-check.js'
import { assertIsolated } from './isolation.js'
import { migrate } from './migrate.js'

const server = useNotesServer()

function migrateWith(files, service = 'notes') {
  const folder = join(server.database.settings.dataDir, crypto.randomUUID())
  mkdirSync(folder)
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text)
  return migrate(server.runtime.database, { service, folder, userTables: [] })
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

describe('the server refuses to start', () => {
  test.each([
    ['table', 'create table leak (id int); grant select on leak to lintel_handler'],
    ['table', 'create table leak (id int); grant update (id) on leak to public'],
    [
      'table',
      "create table leak (id int, account_id uuid); select lintel.own('leak'); grant truncate on leak to lintel_handler",
    ],
    ['view', 'create view leak as select * from notes; grant select on leak to lintel_handler'],
    [
      'materialized view',
      'create materialized view leak as select * from notes; grant select on leak to lintel_handler',
    ],
  ])('with an open %s (%#)', async (kind, statements) => {
    await server.sql.unsafe(statements)
    await expect(assertIsolated(server.runtime.database)).rejects.toThrow(/row-level security[\s\S]*leak/)
    await server.sql.unsafe(`drop ${kind} leak`)
  })

  test("but not with a view that runs with its caller's rights", async () => {
    await server.sql.unsafe(
      'create view safe with (security_invoker) as select * from notes; grant select on safe to lintel_handler',
    )
    await expect(assertIsolated(server.runtime.database)).resolves.toBeUndefined()
  })

  test('with a resource whose table is missing', async () => {
    await expect(prepareIdCheck(server.runtime.database, 'page', 'pages')).rejects.toThrow(/"page" needs a table pages/)
  })
})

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
