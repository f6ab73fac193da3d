import { expect, test } from 'vitest'
import { borrow, WITH_FIXTURES } from '../test-support/fixtures.js'
import { useTables } from '../test-support/tables.js'

const server = useTables({ settings: WITH_FIXTURES })

const AUTHOR = 'uuid default lintel.account_id() references lintel.accounts on delete set null'
/** Under the usual name, its policy also says that fixtures and members see each other. */
const shared = (name, columns, policy = 'fixtures_apart') => `
  create table ${name} (id text primary key, ${columns});
  select lintel.share('${name}');
  create policy ${policy} on ${name} to lintel_handler using (true);`

test('where a shared table says nothing of fixtures, sets and members see only their own side of it', async () => {
  await server.migrate(`${shared('tips', `author ${AUTHOR}`, 'anyone')} insert into tips values ('seeded', null);`)
  const [real] = await server.account('bob')
  await real.write(`insert into tips (id) values ('real')`)
  const sets = await Promise.all([borrow(server), borrow(server)])
  const run = async (token, ...statements) => {
    const { output, sentence } = await server
      .wire(token)
      .call('write', { statements: statements.map((text) => [text]) })
    expect(output, sentence).toBeDefined()
    return JSON.parse(output.json).map(({ id }) => id)
  }
  const all = 'select id from tips order by id'
  for (const [index, { keys }] of sets.entries()) {
    await run(keys.primary[0].token, `insert into tips (id) values ('of set ${index}')`, all)
    expect(await run(keys.other[0].token, `delete from tips where id = 'real'`, all)).toEqual([
      `of set ${index}`,
      'seeded',
    ])
  }
  expect(await run((await server.keys.create({ id: real.accountId })).token, all)).toEqual(['real', 'seeded'])
})

test("a set's rows in shared tables go with it, and no row of a real account does", async () => {
  await server.migrate(`
    ${shared('posts', `author ${AUTHOR}, parent text references posts on delete cascade`)}
    ${shared('sections', 'post text references posts on delete cascade')}
    ${shared('remarks', `author ${AUTHOR}, section text references sections on delete cascade`)}
    ${shared('tasks', `author ${AUTHOR}, assignee uuid references lintel.accounts on delete set null`)}
    ${shared('pages', `author ${AUTHOR}, editor ${AUTHOR}`)}
    ${shared('minutes', `author ${AUTHOR}`)}
    create function keep() returns trigger language plpgsql as $$ begin raise 'Minutes stay.'; end $$;
    create trigger keep before delete on minutes for each row execute function keep();`)
  const [real] = await server.account('ann')
  const set = await borrow(server)
  const asFixture = async (...statements) => {
    const caller = server.wire(set.keys.primary[0].token)
    const { output, sentence } = await caller.call('write', { statements: statements.map((text) => [text]) })
    expect(output, sentence).toBeDefined()
    return JSON.parse(output.json)
  }

  await real.write(`insert into posts (id) values ('real')`, `insert into pages (id) values ('real, edited')`)
  const [{ id }] = await asFixture(
    `insert into posts (id, parent) values ('alone', null), ('own answer', 'alone'), ('answer to real', 'real')`,
    `insert into posts (id, parent) values ('answered', null), ('answered in turn', 'answered'), ('remarked on', null)`,
    `insert into sections values ('of alone', 'alone'), ('of remarked on', 'remarked on')`,
    `insert into remarks (id, section) values ('own remark', 'of alone')`,
    `insert into tasks (id, assignee) values ('for real', '${real.accountId}')`,
    'update pages set editor = lintel.account_id()',
    `insert into minutes values ('kept by a trigger')`,
    'select lintel.account_id() as id',
  )
  await real.write(
    `insert into posts (id, parent) values ('real answer', 'answered in turn')`,
    `insert into remarks (id, section) values ('real remark', 'of remarked on')`,
    `insert into tasks (id, assignee) values ('for a fixture', '${id}')`,
  )
  const members = await asFixture('select name from lintel.members()')
  expect(members.length).toBeGreaterThan(1)
  expect(members.filter(({ name }) => !name.startsWith('kit-'))).toEqual([])

  expect((await set.remove()).status).toBe(204)
  const left = async (table) => (await server.sql`select id from ${server.sql(table)}`).map((row) => row.id).sort()
  expect(await left('posts')).toEqual(['answered', 'answered in turn', 'real', 'real answer', 'remarked on'])
  expect(await left('sections')).toEqual(['of remarked on'])
  expect(await left('remarks')).toEqual(['real remark'])
  expect(await left('tasks')).toEqual(['for a fixture'])
  expect(await left('pages')).toEqual(['real, edited'])
  expect(await left('minutes')).toEqual(['kept by a trigger'])
})
