import { join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { creditOperations } from '../operations/credits.js'
import { POSTGRES } from '../test-support/database.js'
import { notes, notesWith } from '../test-support/notes.js'
import { emptyTables, expectKept, LACKS_RELEASE, rowsOf, unpackRelease } from '../test-support/released.js'
import { startServer } from '../test-support/server.js'
import { owned } from '../test-support/tables.js'
import { signedIn } from '../web/test-support/visitor.js'
import { refusalIn } from './refusals.js'
import { Session } from './session.js'

const options = {
  settings: { publicUrl: 'http://localhost:3000' },
  overlay: {
    limits: {
      daily: { counts: 'calls', tools: ['echo'], per: 'user', max: 3, window: '24h' },
      brief: { counts: 'calls', tools: ['whoami'], per: 'key', max: 3, window: '4m' },
      monthly: { counts: 'calls', tools: ['get_credits'], per: 'account', max: 3, period: 'month' },
      exchanges: { counts: 'key-exchanges', per: 'ip', max: 20, window: '4m' },
    },
  },
}
const LIMITED = ['echo', 'whoami', 'get_credits']
const buy = (caller, idempotencyKey) => caller.call('buy_note', { price: 1, maxCredits: 1, idempotencyKey })
const codesOf = async (caller, tools) =>
  (await Promise.all(tools.map((tool) => caller.call(tool)))).map((it) => it.code)

async function serveReleased() {
  const release = await unpackRelease('notes')
  const { generate } = await release.load('src/compiler/generate.ts')
  await generate(join(release.root, 'src/test-support/project'), 'notes')
  const restart = async () => release.start((await release.load('src/test-support/notes.ts')).notes, options)
  const old = await restart()
  old.Session = (await release.load('src/store/session.ts')).Session
  onTestFinished(old.close)
  const ann = await old.caller({ credits: 20, user: 'ann smith' })
  const bob = await old.key(ann.account, { user: 'bob' })

  async function upgrade() {
    const server = await startServer(notes, { ...options, database: release.database })
    onTestFinished(server.close)
    return server
  }
  return { old, ann, bob, upgrade, restart }
}

function runAs(server, accountId, user, text) {
  const session = new (server.Session ?? Session)(server.runtime.database, { accountId, user }, 5000)
  session.allowWrites()
  const rows = session.asHandler((sql) => sql.unsafe(text)).then((found) => found.flatMap(Object.values))
  return rows.catch((error) => refusalIn(error)?.code ?? error.code).finally(() => session.close())
}

/** Takes two locks in a call's order, and fails where that would deadlock with the migration. */
function lockWhileMigrationWaits({ sql }, first, then) {
  return sql.unsafe(`
    do $$ begin
      perform from ${first};
      while not exists (select from pg_locks where not granted and relation = '${first}'::regclass) loop
        perform pg_sleep(0.01);
      end loop;
      lock ${then} in row exclusive mode nowait;
    end $$`)
}
const admitWhileMigrationWaits = (old) => lockWhileMigrationWaits(old, 'lintel.live_tokens', 'lintel.windows')
const payWhileMigrationWaits = (old) => lockWhileMigrationWaits(old, 'lintel.balances', 'lintel.holds, lintel.audit')

describe.skipIf(LACKS_RELEASE)('a database of the first release', () => {
  test('opens with all its data, its limits and replays in force, and its owned tables mended', async () => {
    const { old, ann, bob, upgrade } = await serveReleased()
    const other = await old.caller({ user: 'ann smith' })
    const bought = await buy(ann, 'first')
    await buy(bob, 'his')
    await codesOf(ann, [...LIMITED, ...LIMITED])
    const file = await ann.call('keep_file', { action: 'store', text: 'kept' })
    await old.accounts.link(ann.account)
    await old.sql`select lintel.hold(${ann.accountId}, ${ann.keyId}, 'running', 2, 600000, 'buy_note', 'held', 'other')`
    await fetch(`${old.origin}/oauth/register`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ redirect_uris: ['http://127.0.0.1/back'], token_endpoint_auth_method: 'none' }),
    })
    await old.sql.unsafe(`
      ${owned('diaries', 'user_id text, name text unique')} ${owned('pins', 'note_id uuid references notes')}
      create policy p on diaries using (user_id = lintel.user_id());
      insert into diaries (account_id, user_id, name) values ('${ann.accountId}', 'ann smith', 'hers');
      insert into pins (account_id, note_id) values ('${other.accountId}', '${bought.output.noteId}')`)
    expect(await runAs(old, other.accountId, 'ann smith', 'select name from diaries')).toEqual(['hers'])
    await old.sql`analyze`
    const before = await rowsOf(old)
    expect([...emptyTables(before, 'lintel'), ...emptyTables(before, 'public')]).toEqual([])
    await old.close()

    const server = await upgrade()
    expectKept(before, await rowsOf(server))
    expect((await signedIn(server, ann.account)).page.text).toMatch(/Spent today 2 .*buy_note ok/)
    expect((await signedIn(server, ann.account, { user: 'bob' })).page.text).toMatch(/You spent today 1 .*buy_note ok/)
    const ofAnn = { account: ann.account }
    expect(await server.activity.list(ofAnn)).toContainEqual(expect.objectContaining({ tool: 'echo', count: 2 }))
    expect((await server.usage.list(ofAnn)).slice(0, 2)).toMatchObject([
      { tool: 'buy_note', calls: 2, credits: 2 },
      { tool: 'echo', calls: 2, credits: 0 },
    ])
    const [annNow, bobNow] = [server.wire(ann.token), server.wire(bob.token)]
    expect((await buy(annNow, 'first')).output).toEqual(bought.output)
    expect((await buy(annNow, 'held')).code).toBe('idempotency_conflict')
    expect((await server.accounts.get(ann.account)).balance).toBe(18)
    expect((await buy(bobNow, 'first')).output.noteId).not.toBe(bought.output.noteId)
    expect(await codesOf(annNow, LIMITED)).toEqual([undefined, undefined, undefined])
    expect(await codesOf(annNow, LIMITED)).toEqual(['rate_limited', 'rate_limited', 'quota_exceeded'])
    const link = new URL(file.output.url)
    expect(await (await fetch(server.origin + link.pathname + link.search)).text()).toBe('kept')
    expect((await server.credits.verify()).ok).toBe(true)

    const credits = { ...notes.definition.credits, allowance: { amount: 5, period: 'month' } }
    const withAllowance = { database: server.runtime.database, service: notesWith({ credits }) }
    expect((await creditOperations(withAllowance).spend(ann.account, 5)).balance).toBe(17)
    // Here, without an allowance, that is what is left of the bought credits.
    expect((await server.accounts.get(ann.account)).balance).toBe(17)
    expect((await server.credits.verify()).ok).toBe(true)
    const [{ hold }] = await server.sql`
      select lintel.hold(${other.accountId}, ${other.keyId}, 'dear', 1, 1000, 'buy_note', null, null)`
    expect(hold).toMatchObject({ outcome: 'low_balance', available: 0 })

    const names = (caller, user) => runAs(server, caller.accountId, user, 'select name from diaries')
    expect([await names(ann, 'ann smith'), await names(ann, 'bob'), await names(other, 'ann smith')]).toEqual([
      ['hers'],
      [],
      [],
    ])
    const pin = `insert into pins (note_id) values ('${bought.output.noteId}')`
    expect(await runAs(server, other.accountId, null, pin)).toBe('pins_note_id_fkey')
    expect(server.logged.filter((line) => line.includes('"level":40'))).toEqual([
      expect.stringMatching(/diaries_name_key.*Add account_id/),
      expect.stringMatching(/refer to another account's.*public\.pins/),
    ])
  })

  test('keeps the use of a long window in a small row, and counts admissions that were under way', async () => {
    const { old, ann, bob, upgrade } = await serveReleased()
    await old.sql`
      insert into lintel.windows
      select
        ${`${ann.accountId} bob daily 86400000`},
        0::bigint || array(select moment + second * 1000000::bigint from generate_series(601, 86400) second),
        array(select generate_series(0, 85800)::bigint)
      from lintel.clock() moment`
    await old.close()
    const server = await upgrade()
    const [row] = await server.sql`
      select cardinality(moments) as slots, totals[cardinality(totals)] - totals[1] as used from lintel.uses`
    expect(row.slots).toBeLessThanOrEqual(62)
    expect(row.used).toBe('85800')
    expect((await server.wire(bob.token).call('echo')).code).toBe('rate_limited')

    // What that release's `admit` writes once the migration lets it go on.
    const windows = [`${ann.accountId} ann smith daily 86400000`, `${ann.keyId} brief 240000`]
    await server.sql`select lintel.add_to_windows(${windows}, '{86400000000,240000000}', '{2,2}', lintel.clock())`
    await server.sql`insert into lintel.quotas values (${`${ann.accountId} monthly month`}, lintel.clock(), 2)`
    const annNow = server.wire(ann.token)
    expect(await codesOf(annNow, LIMITED)).toEqual([undefined, undefined, undefined])
    expect(await codesOf(annNow, LIMITED)).toEqual(['rate_limited', 'rate_limited', 'quota_exceeded'])
  })

  test("gives no user another's replay, nor a second charge, where it cannot tell whose that was", async () => {
    const { old, ann, bob, upgrade } = await serveReleased()
    await buy(ann, 'first')
    await buy(bob, 'second')
    // As a restore from a dump does, this gives the rows other transactions.
    await old.sql`update lintel.replays set tool = tool`
    await old.close()
    const server = await upgrade()
    for (const { token } of [ann, bob])
      expect((await buy(server.wire(token), 'first')).code).toBe('idempotency_conflict')
  })

  test.skipIf(!POSTGRES)(
    'shares limits and replays with instances of that release, which can restart until a file is renamed',
    async () => {
      const { old, ann, upgrade, restart } = await serveReleased()
      await codesOf(ann, LIMITED)
      const moveCredits = async () => {
        await old.credits.grant(ann.account, 1)
        await old.credits.spend(ann.account, 1)
        return (await old.credits.history(ann.account))[0].balance
      }
      await moveCredits()
      const [server] = await Promise.all([upgrade(), admitWhileMigrationWaits(old), payWhileMigrationWaits(old)])
      // Its prepared statements read whole rows of the ledger, which have more columns now.
      expect(await moveCredits()).toBe(20)
      const annNow = server.wire(ann.token)
      expect([...(await codesOf(ann, LIMITED)), ...(await codesOf(annNow, LIMITED))]).toEqual(Array(6).fill(undefined))
      for (const [first, second, key] of [
        [ann, annNow, 'a'],
        [annNow, ann, 'b'],
      ]) {
        expect(await codesOf(first, LIMITED)).toEqual(['rate_limited', 'rate_limited', 'quota_exceeded'])
        const { output } = await buy(first, key)
        expect((await buy(second, key)).output).toEqual({ noteId: output.noteId })
      }
      expect((await server.accounts.get(ann.account)).balance).toBe(18)
      for (const instance of [old, server])
        expect((await signedIn(instance, ann.account)).page.text).toMatch(/Spent today 2 .*whoami/)

      const statuses = []
      for (let tried = 0; tried < 20; tried++)
        statuses.push((await [old, server][tried % 2].wire(`dead-${tried}`).ping()).status)
      // Of the 20 exchanges, the live key has taken one.
      expect(statuses).toEqual([...Array(19).fill(401), 429])

      await old.close()
      const restarted = await restart()
      onTestFinished(restarted.close)
      const annAgain = restarted.wire(ann.token)
      expect(await codesOf(annAgain, LIMITED)).toEqual(['rate_limited', 'rate_limited', 'quota_exceeded'])
      for (const key of ['b', 'c']) {
        const { output } = await buy(annAgain, key)
        expect((await buy(annNow, key)).output.noteId).toBe(output.noteId)
      }
      expect((await server.accounts.get(ann.account)).balance).toBe(17)

      await server.sql`update lintel.migrations set name = 'former.sql' where source = 'service'`
      await server.migrations.apply()
      await expect(restart()).rejects.toThrow(/newer Lintel/)
    },
  )
})
