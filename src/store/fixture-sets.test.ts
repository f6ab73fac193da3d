import { expect, test } from 'vitest'
import { borrow, WITH_FIXTURES } from '../test-support/fixtures.js'
import { useTables } from '../test-support/tables.js'

const server = useTables({ settings: WITH_FIXTURES })

const AUTHOR = 'uuid default lintel.account_id() references lintel.accounts on delete set null'
const shared = (name, columns) => `
  create table ${name} (id text primary key, ${columns});
  select lintel.share('${name}');
  create policy anyone on ${name} to lintel_handler using (true);`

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
