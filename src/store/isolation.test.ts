import { beforeAll, describe, expect, test } from 'vitest'
import { owned, useTables, withResource } from '../test-support/tables.js'

const server = useTables()
beforeAll(() => server.migrate(owned('notes')))

/** Runs a migration whose objects are in the schema `trial`, and drops them again. */
async function inTrial(text) {
  const unique = `-- ${crypto.randomUUID()}`
  try {
    return await server.warningsAfter(`${unique}
      create schema trial; grant usage on schema trial to lintel_handler; set local search_path = trial, public; ${text}`)
  } finally {
    await server.sql.unsafe('drop schema if exists trial, hidden cascade')
  }
}

const PARTITIONED = `
  create table whole (id int, account_id uuid) partition by list (id);
  create table leak partition of whole default;`
const SHARED = "select lintel.share('leak'); create policy anyone on leak using (true);"

describe('the server refuses to start', () => {
  test.each([
    ['an open table', 'create table leak (id int); grant select on leak to lintel_handler'],
    ['an open column', 'create table leak (id int); grant update (id) on leak to public'],
    ['a table that can be truncated', `${owned('leak')} grant truncate on leak to lintel_handler`],
    ['a table whose security is off', `${owned('leak')} alter table leak disable row level security`],
    ['a view', 'create view leak as select * from notes; grant select on leak to lintel_handler'],
    [
      'a view behind a safe one, in a closed schema',
      `create schema hidden; create view hidden.leak as select * from notes;
       create view front with (security_invoker) as select * from hidden.leak;
       grant select on hidden.leak, front to lintel_handler`,
    ],
    [
      'a materialized view',
      'create materialized view leak as select * from notes; grant select on leak to lintel_handler',
    ],
    ['an open partition', `${PARTITIONED} select lintel.own('whole'); grant select on leak to lintel_handler`],
    ['a shared partition of an owned table', `${PARTITIONED} select lintel.own('whole'); ${SHARED}`],
    ['a shared heir of an owned table', `create table leak () inherits (notes); ${SHARED}`],
    [
      'a shared parent of an owned table',
      `create table leak (account_id uuid); create table heir () inherits (leak); select lintel.own('heir'); ${SHARED}`,
    ],
    ['a rule', `${owned('leak')} create rule wipe as on insert to leak do also delete from notes`],
  ])('with %s', async (_name, migration) => {
    await expect(inTrial(migration)).rejects.toThrow(/row-level security[\s\S]*leak/)
  })

  test.each([
    'create view safe with (security_invoker) as select * from notes; grant select on safe to lintel_handler',
    `${PARTITIONED} select lintel.own('whole')`,
    `${PARTITIONED} select lintel.own('whole'), lintel.own('leak')`,
    "create table heir () inherits (notes); select lintel.own('heir')",
  ])('but not with %s', async (migration) => {
    expect(await inTrial(migration)).toEqual([])
  })

  test('with a resource whose table is missing', async () => {
    await expect(server.migrate({}, withResource('page', 'pages'))).rejects.toThrow(/"page" needs a table pages/)
  })
})

describe("the server names what runs with its owner's rights on owned tables", () => {
  const definer = (name, body) =>
    `create function ${name}() returns bigint language plpgsql security definer as $$ begin ${body}; end $$;`
  const trigger = (name, rights, when) => `
    create function ${name}() returns trigger language plpgsql ${rights} as $$ begin delete from notes; return old; end $$;
    create trigger ${name} ${when} for each row execute function ${name}();`

  test('security definer functions that a handler can run', async () => {
    const warnings = await inTrial(`
      create view every_note as select * from notes;
      create function helper() returns bigint language sql return (select count(*) from notes);
      ${definer('direct', 'return count(*) from "notes"')}
      ${definer('by_view', 'return count(*) from every_note')}
      ${definer('by_helper', 'return helper()')}
      ${definer('built', "execute 'select 1'")}
      ${definer('elsewhere', 'return count(*) from footnotes')}
      ${definer('revoked', 'return count(*) from notes')} revoke execute on function revoked from public;
      ${owned('pins')} ${trigger('fired', 'security definer', 'after insert on pins')}
      revoke execute on function fired from public`)
    expect(warnings).toEqual([
      expect.stringMatching(
        /security definer.*: trial.built\(\), trial.by_helper\(\), trial.by_view\(\), trial.direct\(\), trial.fired\(\)\.$/,
      ),
    ])
  })

  test('triggers that a cascade fires', async () => {
    const warnings = await inTrial(`
      ${owned('pins', 'note_id uuid references notes on delete cascade')} ${owned('loose')}
      ${trigger('cascaded', '', 'before delete on pins')} ${trigger('plain', '', 'before delete on loose')}`)
    expect(warnings).toEqual([expect.stringMatching(/cascade.*: trial.cascaded\(\)\.$/)])
  })
})
