import { randomBytes, randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import fc from 'fast-check'
import { describe, expect, onTestFinished, test } from 'vitest'
import { POSTGRES } from '../test-support/database.js'
import { useNotesServer } from '../test-support/notes.js'
import { createAdmitter } from './admit.js'
import { createIdentifier } from './identify.js'

const server = useNotesServer()

/** A new account with an app's grant and a token, as the ids that a change names. */
async function newCaller() {
  const [account, key, hash, consent] = [randomUUID(), randomUUID(), randomBytes(32).toString('hex'), randomUUID()]
  await server.sql.unsafe(`
    insert into lintel.accounts (id, name) values ('${account}', '${account}');
    insert into lintel.keys (id, account_id, kind, name, scopes) values ('${key}', '${account}', 'grant', '', '{a,b}');
    insert into lintel.oauth_records (hash, model, payload) values ('${consent}', 'Grant', '');
    insert into lintel.tokens (hash, key_id, consent) values ('\\x${hash}', '${key}', '${consent}')`)
  return { account, key, hash, consent }
}

/** Remembers identities as an instance does. A request resolves to whom it was admitted as, or to null. */
function newInstance() {
  const { database } = server.runtime
  const [identifier, admitter] = [createIdentifier(database, null), createAdmitter(database, null)]
  const remembered = new Map()
  return async function request({ hash }, groups = []) {
    const found = remembered.get(hash) ?? (await identifier.submit(hash, { tokenHash: hash, address: '' })).found
    if (!found) return null
    remembered.set(hash, found)
    const { proof, ...identity } = found
    if (!(await admitter.submit('', { proof, groups })).stale) return { ...identity, scopes: found.scopes.toSorted() }
    remembered.delete(hash)
    return request({ hash }, groups)
  }
}

/** What the tables say, with no view, epoch or memory. */
async function truthAbout({ hash }) {
  const [row] = await server.sql`
    select to_json(token) as token, to_json(key) as key, to_json(account) as account,
      (select json_agg(own) from lintel.own_limits own where own.account_id = account.id) as own
    from lintel.tokens token join lintel.keys key on key.id = key_id join lintel.accounts account on account.id = account_id
    where hash = decode(${hash}, 'hex')`
  const hasExpired = ({ expires_at }) => expires_at !== null && Date.parse(expires_at) <= Date.now()
  if (!row?.account.verified || row.key.revoked_at || hasExpired(row.key) || hasExpired(row.token)) return null
  const { token, key, account } = row
  const own = (row.own ?? []).filter(({ until }) => !hasExpired({ expires_at: until }))
  return {
    keyId: key.id,
    ownLimits: own.length > 0 ? Object.fromEntries(own.map(({ name, max }) => [name, max])) : null,
    user: key.user_id,
    scopes: key.scopes.filter((scope) => token.scopes?.includes(scope) ?? true).sort(),
    appScopes: key.kind === 'grant' ? [token.scopes ?? key.scopes, key.scopes] : null,
    account: { id: account.id, name: account.name, externalId: account.external_id, plan: account.plan },
  }
}

const ROWS = {
  accounts: `lintel.accounts where id = '{account}'`,
  keys: `lintel.keys where id = '{key}'`,
  tokens: `lintel.tokens where hash = '\\x{hash}'`,
}
const updates = (table, ...sets) => sets.map((set) => `update ${ROWS[table].replace(' where', ` set ${set} where`)}`)
const EXPIRIES = [
  `expires_at = now() - interval '1 minute'`,
  `expires_at = now() + interval '1 day'`,
  'expires_at = null',
]
const NEW_ID = 'id = gen_random_uuid()'
const CHANGES = [
  ...updates('accounts', NEW_ID, 'name = gen_random_uuid()', 'external_id = gen_random_uuid()', 'plan = random()'),
  ...updates('accounts', 'verified = not verified'),
  ...updates('keys', NEW_ID, `account_id = '{otherAccount}'`, `kind = 'key'`, 'user_id = random()', `scopes = '{a}'`),
  ...updates('keys', 'revoked_at = now()', 'revoked_at = null', ...EXPIRIES),
  ...updates('tokens', 'hash = sha256(hash)', `key_id = '{otherKey}'`, `scopes = '{b}'`, 'scopes = null', ...EXPIRIES),
  ...Object.values(ROWS).map((row) => `delete from ${row}`),
  `delete from lintel.oauth_records where hash = '{consent}'`,
  `insert into lintel.own_limits values ('{account}', gen_random_uuid(), 5)`,
  ...['max = max + 1', 'until = now()', 'until = null'].map((set) => `update lintel.own_limits set ${set}`),
  'delete from lintel.own_limits',
  'truncate lintel.own_limits',
  'truncate lintel.tokens',
  'truncate lintel.oauth_records cascade',
]
const MANNERS = [
  (change) => change,
  // Foreign keys and ordinary triggers are off.
  (change) => `set local session_replication_role = replica; ${change}`,
]

function run(change, caller, other = caller) {
  const ids = { ...caller, otherAccount: other.account, otherKey: other.key }
  return server.sql.unsafe(change.replace(/\{(\w{3,})\}/g, (_, name) => ids[name]))
}

async function play(steps) {
  const callers = [await newCaller(), await newCaller()]
  const request = newInstance()
  await Promise.all(callers.map((caller) => request(caller)))
  for (const { change, manner, whose, asking } of steps) {
    // Only where foreign keys are off can an id change.
    const statement = MANNERS[change.includes(`set ${NEW_ID}`) ? 1 : manner](change)
    await run(statement, callers[whose], callers[1 - whose]).catch((error) => {
      // The row that it was to refer to has gone.
      if (error.code !== '23503') throw error
    })
    const asked = asking.map((index) => callers[index])
    const admitted = await Promise.all(asked.map((caller) => request(caller)))
    expect(admitted, statement).toEqual(await Promise.all(asked.map(truthAbout)))
  }
}

const alone = (change, manner) => [{ change, manner, whose: 0, asking: [0, 1] }]

test('every change to a key, token or account holds from the next request', async () => {
  const step = fc.record({
    change: fc.constantFrom(...CHANGES),
    manner: fc.nat(1),
    whose: fc.nat(1),
    asking: fc.shuffledSubarray([0, 1]),
  })
  const examples = CHANGES.flatMap((change) => [[alone(change, 1)], [alone(change, 0)]])
  await fc.assert(fc.asyncProperty(fc.array(step, { minLength: 4, maxLength: 10 }), play), {
    seed: 20_261_230,
    numRuns: examples.length + 30,
    examples,
  })
})

test.each([
  ['accounts', 'update'],
  ['accounts', 'delete'],
  ['keys', 'update'],
  ['keys', 'delete'],
  ['tokens', 'update'],
  ['tokens', 'delete'],
  ['tokens', 'truncate'],
])('without the trigger on %s for %s, some change does not', async (table, event) => {
  await server.sql.unsafe(`alter table lintel.${table} disable trigger epoch_${event}`)
  onTestFinished(() => server.sql.unsafe(`alter table lintel.${table} enable always trigger epoch_${event}`))
  const change = CHANGES.find((text) => text.startsWith(event) && text.includes(`lintel.${table}`))
  await expect(play(alone(change, 1))).rejects.toMatchObject({ name: 'AssertionError' })
})

test('the triggers watch every column that says whether a token works, or whose it is', async () => {
  const unwatched = await server.sql`
    with used (classid, objid, name) as (
      select classid, objid, attrelid::regclass || '.' || attname
      from pg_depend join pg_attribute on (attrelid, attnum) = (refobjid, refobjsubid)
    )
    select name from used join pg_rewrite on oid = objid and classid = tableoid where ev_class = 'lintel.live_tokens'::regclass
    except
    select name from used join pg_trigger on oid = objid and classid = tableoid where tgname = 'epoch_update'
    order by 1`
  expect(unwatched.map(({ name }) => name)).toEqual(['lintel.accounts.revision', 'lintel.keys.revision'])
})

test.each(['keys', 'tokens'])("a row of %s expires by the database's clock, though nothing changes", async (table) => {
  const [caller, request] = [await newCaller(), newInstance()]
  await run(updates(table, `expires_at = now() + interval '1 second'`)[0], caller)
  expect(await request(caller)).not.toBeNull()
  await sleep(1000)
  expect(await request(caller)).toBeNull()
})

test('a change holds though its first try was rolled back to a savepoint', async () => {
  const [caller, request] = [await newCaller(), newInstance()]
  await request(caller)
  await server.sql.begin(async (sql) => {
    const revoke = (sql) => sql`update lintel.keys set revoked_at = now() where id = ${caller.key}`
    await sql.savepoint((sql) => revoke(sql).then(() => Promise.reject(new Error('undone')))).catch(() => {})
    await revoke(sql)
  })
  expect(await request(caller)).toBeNull()
})

test('after a restore, neither the earlier epoch nor a later one vouches for what was lost', async () => {
  const [caller, first, second] = [await newCaller(), newInstance(), newInstance()]
  const setPlan = (plan) => run(updates('accounts', `plan = '${plan}'`)[0], caller)
  await setPlan('saved')
  const marks = (await server.sql`select mark from lintel.epoch_marks`).map(({ mark }) => mark)
  await setPlan('lost')
  await Promise.all([first(caller), second(caller)])

  await setPlan('saved')
  await server.sql`delete from lintel.epoch_marks`
  await server.sql`insert into lintel.epoch_marks select unnest(${marks}::bigint[])`
  expect((await first(caller)).account.plan).toBe('saved')
  await setPlan('other')
  expect((await second(caller)).account.plan).toBe('other')
})

test('with no epoch at all, every token is looked at', async () => {
  const [caller, request] = [await newCaller(), newInstance()]
  await server.sql`delete from lintel.epoch_marks`
  await request(caller)
  await run(`delete from ${ROWS.keys}; delete from lintel.epoch_marks`, caller)
  expect(await request(caller)).toBeNull()
})

test('everyday writes leave the epoch alone, and a token is then not looked at', async () => {
  const [caller, expired, other] = [await newCaller(), await newCaller(), await newCaller()]
  const request = newInstance()
  await request(caller)
  await run(updates('tokens', EXPIRIES[0])[0], expired)
  await request(caller)

  await newCaller()
  await run(`delete from ${ROWS.tokens}`, expired)
  await run(updates('keys', `last_used_at = now(), name = 'new', daily_credits = 5, scopes = scopes`)[0], other)
  await run(updates('accounts', 'trial_ends_at = now(), plan = plan')[0], other)
  // The one change that no trigger sees shows that nothing else is read.
  const unseen = `select set_config('lintel.epoch_moved_in', pg_current_xact_id()::text, true)`
  await run(`${unseen}; delete from ${ROWS.tokens}`, caller)
  expect(await request(caller)).not.toBeNull()
})

describe.skipIf(!POSTGRES)('beside other transactions', () => {
  async function openTransaction() {
    const sql = await server.sql.reserve()
    onTestFinished(() => sql`rollback`.finally(() => sql.release()))
    await sql`begin`
    return sql
  }
  const revoke = (sql, { key }) => sql`update lintel.keys set revoked_at = now() where id = ${key}`

  test('revocations wait for no other, and each holds from its own commit', async () => {
    const [early, late, request] = [await newCaller(), await newCaller(), newInstance()]
    const open = await openTransaction()
    await revoke(open, late)
    await Promise.all([request(early), request(late)])
    await revoke(server.sql, early)
    expect([await request(early), await request(late)]).toEqual([null, await truthAbout(late)])
    // Looked up while the change was under way.
    const newcomer = newInstance()
    expect(await newcomer(late)).not.toBeNull()
    await open`commit`
    expect([await request(late), await newcomer(late)]).toEqual([null, null])
    await run(`delete from ${ROWS.accounts}`, early)
    expect(await server.sql`select from lintel.epoch_marks`).toHaveLength(1)
  })

  test('a revocation at a stricter isolation level does not fail because of another', async () => {
    const [one, another] = [await newCaller(), await newCaller()]
    const strict = await openTransaction()
    await strict`set transaction isolation level repeatable read`
    await strict`select from lintel.keys`
    await revoke(server.sql, another)
    expect((await revoke(strict, one)).count).toBe(1)
  })

  test('a revocation that commits while a trip waits for its locks holds for that trip', async () => {
    const [caller, request] = [await newCaller(), newInstance()]
    await request(caller)
    const holder = await openTransaction()
    await holder`select lintel.lock_all('{owner}')`
    const bucket = { id: 'waiting', owner: 'owner', windowMs: 60_000, period: null }
    const waiting = request(caller, [[{ bucket, max: 1, need: 1, take: 1 }]])
    await expect
      .poll(() => server.sql`select from pg_locks where locktype = 'advisory' and not granted`)
      .not.toEqual([])
    await revoke(server.sql, caller)
    await holder`commit`
    expect(await waiting).toBeNull()
    expect(await server.sql`select from lintel.uses where id = 'waiting'`).toHaveLength(0)
  })
})
