import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { findPgBouncer, startPgBouncer } from '../../scripts/lib/pgbouncer.js'
import { POSTGRES } from '../test-support/database.js'
import { owned, useTables } from '../test-support/tables.js'

/** What a handler can leave, and a statement whose answer would show it. */
const LEAVINGS = {
  'a temporary table': [
    ['create temp table if not exists scratch (n int)', 'insert into scratch values (1)'],
    "select to_regclass('scratch')",
  ],
  'a temporary table that hides a real one': [['create temp table notes (hidden int)'], 'select text from notes'],
  'a time zone': [["set time zone 'Asia/Tokyo'"], "select timestamptz '2030-01-01 20:00Z'::date::text"],
  'a date style': [["set datestyle = 'German'"], "select date '2030-01-02'::text"],
  'a search path': [['set search_path = pg_catalog'], 'select text from notes'],
  'an encoding': [["set client_encoding = 'LATIN1'"], "select 'é', current_setting('client_encoding')"],
  'a setting of its own': [
    ["select set_config('app.secret', 'x', false)"],
    "select nullif(current_setting('app.secret', true), '')",
  ],
  'a role': [['set role lintel_handler'], 'select current_user'],
  'a default for transactions': [
    ['set session characteristics as transaction isolation level serializable'],
    'show transaction_isolation',
  ],
  'a cursor': [
    ['declare kept cursor with hold for select * from notes'],
    "select name from pg_cursors where name = 'kept'",
  ],
  'a prepared statement': [['prepare mine as select 1'], 'select name from pg_prepared_statements where from_sql'],
  'a channel': [['listen news'], 'select pg_listening_channels()'],
  'a lock': [
    ['select pg_advisory_lock(7)'],
    "select objid from pg_locks where locktype = 'advisory' and objid = 7 and classid = 0",
  ],
  "a sequence's value": [['insert into notes default values'], 'select lastval()'],
}

const poolers = []
afterAll(() => {
  for (const pooler of poolers) pooler.remove()
})

async function pooled(url) {
  poolers.push(await startPgBouncer(url))
  return poolers.at(-1).url
}

describe.for([['directly', undefined], ...(POSTGRES && findPgBouncer() ? [['through PgBouncer', pooled]] : [])])(
  'on one connection, reached %s,',
  ([, through]) => {
    const server = useTables({ oneConnection: true, through })
    const callers = {}
    beforeAll(async () => {
      await server.migrate(owned('notes', 'position serial, text text'))
      Object.assign(callers, { ann: (await server.account())[0], bob: (await server.account())[0] })
    })

    test.for(Object.entries(LEAVINGS))('%s reaches no other call', async ([, [statements, probe]]) => {
      const { ann, bob } = callers
      const clean = await bob.read(probe)
      expect(await ann.write(...statements)).not.toBe('internal')
      expect(await bob.read(probe)).toEqual(clean)
      expect(await ann.write(...statements, 'select 1 / 0')).toBe('internal')
      expect(await bob.read(probe)).toEqual(clean)
      await ann.read(...statements)
      expect(await bob.read(probe)).toEqual(clean)
      expect(await bob.buy(undefined, 'select 1 as n')).toEqual([{ n: 1 }])
    })

    test('a read that fails keeps no lock', async () => {
      expect(await callers.ann.read('select pg_advisory_lock(7), 1 / (random() * 0)::int')).toBe('internal')
      expect(await callers.bob.read(LEAVINGS['a lock'][1])).toEqual([])
    })

    test("a seed does not decide the next call's random numbers", async () => {
      const next = () => callers.ann.read('select setseed(0.5)').then(() => callers.bob.read('select random()'))
      expect(await next()).not.toEqual(await next())
    })

    test('a call keeps what it sets and makes until it ends, every time', async () => {
      const fill = (caller, text) =>
        caller.write(
          "set time zone 'Asia/Tokyo'",
          'create temp table if not exists scratch (text text)',
          ['insert into scratch values ($)', text],
          "select text, timestamptz '2030-01-01 20:00Z'::date::text as day from scratch",
        )
      expect(await fill(callers.ann, 'a')).toEqual([{ text: 'a', day: '2030-01-02' }])
      expect(await fill(callers.bob, 'b')).toEqual([{ text: 'b', day: '2030-01-02' }])
    })
  },
)

describe('a handler', () => {
  const server = useTables()
  const callers = {}
  beforeAll(async () => {
    await server.migrate(owned('notes'))
    Object.assign(callers, { ann: (await server.account())[0], bob: (await server.account())[0] })
  })

  test.each(['commit', '/* done */ END', '-- start\n begin', 'rollback', 'abort and chain', 'deallocate all'])(
    'cannot run %j, and nothing is kept or charged',
    async (statement) => {
      const [ann] = await server.account()
      expect(await ann.buy(undefined, 'insert into notes default values', statement)).toBe('internal')
      expect(await ann.read(statement)).toBe('internal')
      expect(await ann.read('select id from notes')).toEqual([])
      expect((await server.accounts.get(ann.account)).balance).toBe(100)
    },
  )

  test('can use savepoints', async () => {
    const [ann] = await server.account()
    const insert = (text) => ['insert into notes (text) values ($)', text]
    await ann.write(insert('kept'), 'savepoint mine', insert('undone'), 'select 1', 'rollback to savepoint mine')
    expect(await ann.read('select text from notes')).toEqual([{ text: 'kept' }])
  })

  test('cannot leave a large object or a table, which no policy would guard', async () => {
    await server.sql`grant create on schema public to lintel_handler`
    for (const statement of ["select lo_from_bytea(0, 'secret')", "create table cache as select 'secret' as text"]) {
      expect(await callers.ann.write(statement)).toBe('internal')
      expect(server.logged.join()).toMatch(/A handler made .*which every account could reach/)
    }
    const left = await server.sql`select to_regclass('cache')::oid union all select oid from pg_largeobject_metadata`
    expect(left.map(Object.values)).toEqual([[null]])
  })

  test("sets off deferred triggers with its own rights, not the owner's", async () => {
    await server.migrate(`${owned('tallies', 'seen int')}
      create function tally() returns trigger language plpgsql as $$
        begin update tallies set seen = (select count(*) from tallies); return null; end $$;
      create constraint trigger tally after insert on tallies initially deferred for each row execute function tally()`)
    for (const caller of [callers.ann, callers.bob]) await caller.write('insert into tallies default values')
    expect(await callers.ann.read('select seen from tallies')).toEqual([{ seen: 1 }])
  })

  test("cannot commit inside a procedure, which would go on with the owner's rights", async () => {
    await server.migrate(`
      create procedure count_all(inout who text) language plpgsql as $$ begin commit; who := current_user; end $$`)
    expect(await callers.ann.read('call count_all(null)')).toBe('internal')
    expect(await callers.ann.write('call count_all(null)')).toBe('internal')
  })

  test("stores and finds the value that it gives after another instance's migration changes a type", async () => {
    await server.migrate(owned('typed', 'at date, code int'))
    const [ann] = await server.account()
    const insert = ['insert into typed (at, code) values ($, $)', '2030-05-05T13:14:15Z', '007']
    const find = ['select count(*)::int as found from typed where at = $', '2030-05-05T13:14:15Z']
    const { database } = server.runtime
    const twelve = (call) => Promise.all(Array.from({ length: 12 }, call))
    await Promise.all([twelve(() => ann.write(insert)), twelve(() => ann.read(find))])

    const { schemaVersion } = database
    await server.migrate('delete from typed; alter table typed alter at type timestamptz, alter code type text')
    database.schemaVersion = schemaVersion
    await twelve(() => ann.write(insert))
    expect(await ann.read('select distinct at, code from typed')).toEqual([
      { at: '2030-05-05T13:14:15.000Z', code: '007' },
    ])
    database.schemaVersion = schemaVersion
    expect(await twelve(() => ann.read(find))).toEqual(Array(12).fill([{ found: 12 }]))
  })

  test('goes on working on every connection after a migration changes its tables', async () => {
    await server.migrate(owned('changing', 'code int'))
    const [ann] = await server.account()
    const returning = (tag) => [`insert into changing (code) values ($) returning *, '${tag}' as tag`, '1']
    const calls = [
      () => ann.read('select * from changing'),
      () => ann.read(['select code from changing where code = $', '1']),
      () => ann.write(returning('first')),
      () => ann.write('insert into notes default values', returning('second')),
      async () => (await ann.answer('write', [returning('a'), returning('b')], { together: true })).code ?? [],
    ]
    const failures = async () =>
      (await Promise.all(calls.flatMap((call) => Array.from({ length: 12 }, call)))).filter((it) => !Array.isArray(it))

    expect(await failures()).toEqual([])
    for (const change of ['add extra text', 'alter code type text', 'rename extra to more']) {
      await server.sql.unsafe(`alter table changing ${change}`)
      expect(await failures()).toEqual([])
    }
    const counts = 'select count(*)::int as changing, (select count(*)::int from notes) as notes from changing'
    expect(await ann.read(counts)).toEqual([{ changing: 4 * 12 * 4, notes: 4 * 12 }])
  })
})
