import { randomUUID } from 'node:crypto'
import { beforeAll, describe, expect, test } from 'vitest'
import { owned, useTables, withResource } from '../test-support/tables.js'

const server = useTables()
const newNote = async (caller) => (await caller.write("insert into notes (text) values ('x') returning id"))[0].id
let count = 0

beforeAll(() => server.migrate(owned('notes')))

describe('a reference to an owned table', () => {
  const partitioned = `
    create table T (account_id uuid not null, note_id uuid references notes) partition by hash (account_id);
    create table T_0 partition of T for values with (modulus 1, remainder 0);
    select lintel.own('T');`
  const shared = `
    create table T (note_id uuid references notes);
    select lintel.share('T');
    create policy anyone on T using (true);`

  test.each([
    ['plain', owned('T', 'note_id uuid references notes')],
    ['cascading', owned('T', 'note_id uuid references notes on delete cascade')],
    ['deferred', owned('T', 'note_id uuid references notes deferrable initially deferred')],
    ['unique', owned('T', 'note_id uuid unique references notes')],
    ['unique and deferred', owned('T', 'note_id uuid unique references notes deferrable initially deferred')],
    ['added later', `${owned('T', 'note_id uuid')} alter table T add foreign key (note_id) references notes not valid`],
    [
      'with the account',
      `create unique index on notes (account_id, id); ${owned('T', 'note_id uuid, foreign key (account_id, note_id) references notes (account_id, id)')}`,
    ],
    ['from a partitioned table', partitioned],
    ['from a shared table', shared],
  ])('answers a foreign id as an absent one: %s', async (_kind, migration) => {
    const table = `child_${++count}`
    await server.migrate(migration.replace(/\bT(?=\b|_)/g, table), withResource('note', 'notes'))
    const [[ann], [bob]] = [await server.account(), await server.account()]
    const [anns, bobs] = [await newNote(ann), await newNote(bob)]
    const insert = `insert into ${table} (note_id) values ($) on conflict do nothing`
    expect([await ann.write([insert, anns]), await bob.write([insert, bobs])]).toEqual([[], []])

    for (const statement of [insert, `update ${table} set note_id = $::uuid where note_id = '${bobs}'`]) {
      const foreign = await bob.answer('write', [[statement, anns]])
      expect(foreign).toMatchObject({ code: 'not_found', sentence: expect.stringContaining('That note') })
      expect(foreign.text).toBe((await bob.answer('write', [[statement, randomUUID()]])).text)
    }
    const removal = [[`delete from ${table} where note_id = $`, anns], 'delete from notes returning id']
    expect(await ann.write(...removal)).toEqual([{ id: anns }])
  })

  test('tells nothing by which of two references fails, charges nothing, and lets the account be removed', async () => {
    await server.migrate(
      `${owned('tags')} ${owned('taggings', 'note_id uuid references notes, tag_id uuid references tags')}`,
      withResource('note', 'notes'),
    )
    const [[ann], [bob]] = [await server.account(), await server.account()]
    const [note, [{ id: tag }]] = [await newNote(ann), await ann.write('insert into tags default values returning id')]
    const insert = 'insert into taggings (note_id, tag_id) values ($, $)'
    expect(await ann.write([insert, note, tag])).toEqual([])

    const answers = new Set()
    for (const noteId of [note, randomUUID()])
      for (const tagId of [tag, randomUUID()]) answers.add((await bob.answer('write', [[insert, noteId, tagId]])).text)
    expect(answers.size).toBe(1)
    expect(await bob.buy('key', [insert, note, tag])).toBe('not_found')
    expect((await server.accounts.get(bob.account)).balance).toBe(100)
    await expect(server.accounts.remove(ann.account)).resolves.toBeUndefined()
  })

  test('keeps the error that its constraint is named for, and survives changes to its table', async () => {
    await server.migrate(owned('links', 'note_id uuid constraint no_such_parent references notes, extra int'))
    await server.migrate(`
      alter table links rename note_id to target; alter table links rename to pointers;
      update pointers set extra = 1; alter table pointers alter target type uuid, drop extra`)
    const [[ann], [bob]] = [await server.account(), await server.account()]
    const insert = ['insert into pointers (target) values ($)', await newNote(ann)]
    expect([await ann.write(insert), await bob.write(insert)]).toEqual([[], 'no_such_parent'])

    await server.migrate('alter table pointers drop target')
    expect(await bob.write('insert into pointers default values')).toEqual([])
  })

  test('allows what Postgres does within an account', async () => {
    await server.migrate(`
      ${owned('tree', 'parent uuid references tree')}
      ${owned('roots', 'parent uuid references roots, name text, unique (parent, name)')}
      ${owned('secrets')} ${owned('uses', 'secret_id uuid references secrets')}
      revoke select on secrets from lintel_handler; grant select (text) on secrets to lintel_handler;
      ${owned('late', 'note_id uuid references notes deferrable initially deferred')}
      ${owned('lines', 'note_id uuid references notes, position int, unique (note_id, position)')}`)
    const [ann] = await server.account()
    const [first, second] = [randomUUID(), randomUUID()]
    for (const statements of [
      [['insert into roots (id, parent) values ($, $)', first, first]],
      [
        ['insert into secrets (id) values ($)', first],
        ['insert into uses (secret_id) values ($)', first],
      ],
      [['insert into tree (id, parent) values ($, $), ($, null)', first, second, second]],
      [
        ['insert into late (note_id) values ($)', first],
        ['insert into notes (id) values ($)', first],
      ],
      [['insert into late (note_id) values ($)', second], 'delete from late'],
      ['with note as (insert into notes default values returning id) insert into lines (note_id) select id from note'],
    ]) {
      expect(await ann.write(...statements)).toEqual([])
    }
  })
})

describe('a key on an owned table', () => {
  const migrate = (text) => server.migrate(text.replace(/\bT(?=\b|_)/g, `keyed_${++count}`))
  const partition = `
    create table T (account_id uuid not null, name text) partition by list (name);
    create table T_0 partition of T default;
    select lintel.own('T');`

  test.each([
    owned('T', 'name text unique'),
    `BEGIN;\n${owned('T', 'name text unique')}\nCOMMIT;\n`,
    owned('T', 'external_id uuid unique'),
    owned('T', 'first text, last text, unique (first, last)'),
    owned('T', 'during tsrange, exclude using gist (during with &&)'),
    owned('T', 'parent uuid references T, name text, unique nulls not distinct (parent, name)'),
    `${owned('T')} create unique index on T (lower(text))`,
    `${owned('T')} create unique index on T (text) where text <> ''`,
    `${owned('T')} create unique index on T (text) include (account_id)`,
    "create table T (slug text primary key, account_id uuid); select lintel.own('T')",
    `${partition} create unique index on T (name)`,
    `${partition} create unique index on T_0 (name)`,
  ])('fails its migration, which leaves nothing: %s', async (text) => {
    await expect(migrate(text)).rejects.toThrow(/step_\d+\.sql: The index keyed_.*Add account_id/)
    expect((await server.sql`select to_regclass(${`keyed_${count}`}) as made`)[0].made).toBeNull()
  })

  test.each([
    owned('T', 'name text, unique (name, account_id)'),
    owned('T', 'number serial unique, other bigint generated always as identity unique'),
    owned('T', 'note_id uuid references notes, position int, unique (note_id, position)'),
    `${owned('T')} create unique index on T (account_id, lower(text))`,
    `${owned('T', 'slug text unique')} select lintel.across_accounts('T_slug_key')`,
    `${partition} create unique index T_name on T (name); select lintel.across_accounts('T_name')`,
    "create table T (id uuid primary key, account_id uuid); select lintel.own('T')",
    "create table T (name text unique); select lintel.share('T')",
  ])('passes: %s', async (text) => {
    await expect(migrate(text)).resolves.toBeUndefined()
  })

  test('keeps its mark when it is rebuilt', async () => {
    await server.migrate(`${owned('handles', 'name text unique')} select lintel.across_accounts('handles_name_key')`)
    expect(await server.warningsAfter('alter table handles alter name type varchar(20)')).toEqual([])
  })

  test('passes on a new database when a later migration mends it', async () => {
    await server.migrate({
      '901_labels.sql': owned('labels', 'name text unique'),
      '902_colour.sql': "create type colour as enum ('red'); alter table labels add colour colour",
      '903_blue.sql': "alter type colour add value 'blue'",
      '904_default.sql': "alter table labels alter colour set default 'blue'",
      '905_mend.sql': 'alter table labels drop constraint labels_name_key, add unique (account_id, name)',
    })
    for (const [caller] of [await server.account(), await server.account()]) {
      expect(await caller.write("insert into labels (name) values ('x') returning name")).toEqual([{ name: 'x' }])
    }
  })

  test('fails when the later migrations leave it alone', async () => {
    const files = {
      '911_cards.sql': owned('cards', 'name text unique'),
      '912_size.sql': 'alter table cards add size int',
    }
    await expect(server.migrate(files)).rejects.toThrow(/911_cards.sql: The index cards_name_key/)
  })

  test('passes when a later migration adds the reference that keeps it within an account', async () => {
    const files = {
      '921_items.sql': owned('items', 'note_id uuid, place int, unique (note_id, place)'),
      '922_reference.sql': 'alter table items add foreign key (note_id) references notes',
    }
    expect(await server.warningsAfter(files)).toEqual([])
  })

  test('stops every start when a later migration names it and does not mend it', async () => {
    const files = {
      '931_topics.sql': owned('topics', 'name text unique'),
      '932_rename.sql': 'alter table topics rename constraint topics_name_key to taken',
    }
    for (const _start of [1, 2]) await expect(server.migrate(files)).rejects.toThrow(/index taken.*\nDo this in a new/)
    expect(await server.warningsAfter("select lintel.across_accounts('taken')")).toEqual([])
  })

  test('that was there before stops nothing, and is named at every start', async () => {
    await server.sql.unsafe(owned('older', 'name text unique'))
    expect(await server.warningsAfter('alter table older alter name type varchar(9)')).toEqual([
      expect.stringMatching(/older_name_key.*Add account_id/),
    ])
  })
})
