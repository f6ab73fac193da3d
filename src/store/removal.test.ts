import { expect, test } from 'vitest'
import { owned, useTables } from '../test-support/tables.js'

const server = useTables()

const COUNT = 'update S.stats set n = n - 1; return old;'
const trigger = (when, body = COUNT, rights = '') => `
  create function S.fired() returns trigger language plpgsql ${rights} as $$ begin ${body} end $$;
  create trigger fired ${when} execute function S.fired();`
const NOTES = owned('S.notes', 'parent uuid references S.notes on delete set null, is_hidden boolean')
const FILL = 'insert into S.notes (is_hidden) values (true), (false)'
let count = 0

/** Makes the tables in a schema of their own, and gives two accounts rows and a counter of 5. */
async function twoAccounts(migration, fill = [FILL]) {
  count++
  const inSchema = (text) => text.replace(/\bS\b/g, `trial_${count}`)
  await server.migrate(inSchema(`create schema S; ${owned('S.stats', 'n int')} ${migration}`))
  const [[ann], [bob]] = [await server.account(), await server.account()]
  for (const caller of [ann, bob]) {
    expect(await caller.write(...[...fill, 'insert into S.stats (n) values (5)'].map(inSchema))).toEqual([])
  }
  const stats = async () => (await server.sql.unsafe(inSchema('select account_id, n from S.stats'))).map(Object.values)
  return { ann, bob, stats, inSchema }
}

test.each(
  [
    ['for each row', NOTES + trigger('after delete on S.notes for each row')],
    ['for each statement', NOTES + trigger('after delete on S.notes for each statement')],
    ['on an update that the cascade makes', NOTES + trigger('after update on S.notes for each statement')],
    [
      'that is deferred',
      `${NOTES} ${trigger('after delete on S.notes initially deferred for each row').replace('create trigger', 'create constraint trigger')}`,
    ],
    [
      'on rows that a policy hides',
      `${NOTES} create policy p on S.notes for delete using (not is_hidden); ${trigger('before delete on S.notes for each row')}`,
    ],
    [
      'that writes a history',
      NOTES + trigger('after delete on S.notes for each statement', 'insert into S.stats (n) values (0); return null;'),
    ],
    [
      'that makes a delete soft',
      NOTES + trigger('before delete on S.notes for each row', 'update S.notes set is_hidden = true; return null;'),
    ],
    [
      'on a partitioned table',
      `create table S.notes (account_id uuid, is_hidden boolean) partition by list (is_hidden);
     create table S.rest partition of S.notes default; select lintel.own('S.notes');
     ${trigger('after delete on S.notes for each row')}`,
    ],
    [
      'in a cycle of references',
      `${NOTES} ${owned('S.pins', 'note uuid references S.notes')} alter table S.notes add pin uuid references S.pins;
     ${trigger('after delete on S.notes for each row')}`,
      [
        FILL,
        'insert into S.pins (note) select id from S.notes',
        'update S.notes set pin = (select id from S.pins where note = notes.id)',
      ],
    ],
  ].map(([name, migration, fill]) => ({ name, migration, fill })),
)('an account goes, and no other changes, with a trigger $name', async ({ migration, fill }) => {
  const { ann, bob, stats } = await twoAccounts(migration, fill)
  await server.accounts.remove(ann.account)
  expect(await stats()).toEqual([[bob.accountId, 5]])
  expect(await server.sql`select tgname from pg_trigger where tgenabled <> 'O' and tgname !~ '^epoch_'`).toHaveLength(0)
})

test('a security definer trigger still runs', async () => {
  const { ann, bob, stats } = await twoAccounts(
    NOTES + trigger('after delete on S.notes for each row', COUNT, 'security definer'),
  )
  await server.accounts.remove(ann.account)
  expect(await stats()).toEqual([[bob.accountId, 3]])
})

test("a rule of the service's that refuses is named, and nothing is removed", async () => {
  const { ann, stats, inSchema } = await twoAccounts(
    NOTES + trigger('before delete on S.notes for each row', "raise 'append only';"),
  )
  await expect(server.accounts.remove(ann.account)).rejects.toMatchObject({
    code: 'conflict',
    message: expect.stringContaining('append only'),
  })
  expect(await stats()).toHaveLength(2)
  await server.sql.unsafe(inSchema('drop schema S cascade'))
})
