import { describe, expect, test } from 'vitest'
import { owned, useTables, withResource } from '../test-support/tables.js'

const server = useTables()
const BY_USER = 'user_id text default lintel.user_id(), text text, is_public boolean default false'
const texts = (table) => `select string_agg(text, ' ' order by text) as texts from ${table}`
const seenBy = (callers, table) => Promise.all(callers.map(async (one) => (await one.read(texts(table)))[0].texts))

/** Ann and Bob of one account, and another account's Ann, each with a row. */
async function threeWriters(table) {
  const callers = [...(await server.account('ann', 'bob')), ...(await server.account('ann'))]
  for (const [index, text] of ['a1', 'a2', 'b1'].entries()) {
    expect(await callers[index].write([`insert into ${table} (text) values ($)`, text])).toEqual([])
  }
  return callers
}

describe('a policy on an owned table', () => {
  test.each([
    ['plain', ''],
    ['named_role', 'to lintel_handler'],
    ['restrictive', 'as restrictive'],
  ])('gives private rows (%s)', async (name, clause) => {
    const table = `private_${name}`
    await server.migrate(
      `${owned(table, BY_USER)} create policy p on ${table} ${clause} using (user_id = lintel.user_id())`,
    )
    const callers = await threeWriters(table)
    expect(await seenBy(callers, table)).toEqual(['a1', 'a2', 'b1'])
    await callers[1].write(`update ${table} set text = 'changed'`)
    await callers[2].write(`delete from ${table}`)
    expect(await seenBy(callers, table)).toEqual(['a1', 'changed', null])
    expect(await callers[1].write(`insert into ${table} (user_id) values ('ann')`)).toBe('internal')
  })

  test('narrows when it is older than the call of lintel.own, and stops when it is dropped', async () => {
    await server.migrate(`
      create table early (account_id uuid not null, ${BY_USER});
      create policy p on early using (user_id = lintel.user_id());
      select lintel.own('early')`)
    const callers = await threeWriters('early')
    expect(await seenBy(callers, 'early')).toEqual(['a1', 'a2', 'b1'])
    await server.migrate('drop policy p on early')
    expect(await seenBy(callers, 'early')).toEqual(['a1 a2', 'a1 a2', 'b1'])
  })

  test('ORs with another, within the account', async () => {
    await server.migrate(`${owned('drafts', BY_USER)}
      create policy mine on drafts using (user_id = lintel.user_id());
      create policy published on drafts for select using (is_public)`)
    const callers = await threeWriters('drafts')
    await callers[0].write('update drafts set is_public = true')
    await callers[1].write('delete from drafts where is_public')
    expect(await seenBy(callers, 'drafts')).toEqual(['a1', 'a1 a2', 'b1'])
  })

  test('leaves the commands and roles that it does not name as they were', async () => {
    await server.migrate(`${owned('journal', BY_USER)}
      create policy keep on journal for delete using (false);
      create policy short on journal for update with check (length(text) < 4);
      create policy monitoring on journal to pg_monitor using (false)`)
    const callers = await threeWriters('journal')
    await callers[0].write('delete from journal')
    expect(await callers[0].write("update journal set text = text || '!!'")).toBe('internal')
    await callers[0].write("update journal set text = text || '!'")
    expect(await seenBy(callers, 'journal')).toEqual(['a1! a2!', 'a1! a2!', 'b1'])
  })

  test('cannot open other accounts, even when it is made outside a migration', async () => {
    await server.migrate(owned('open', BY_USER))
    await server.sql`create policy everything on open using (true) with check (true)`
    const callers = await threeWriters('open')
    expect(await seenBy(callers, 'open')).toEqual(['a1 a2', 'a1 a2', 'b1'])
    expect(await callers[2].write(['insert into open (account_id) values ($)', callers[0].accountId])).toBe('internal')
    expect(await callers[2].write(['update open set account_id = $', callers[0].accountId])).toBe('internal')
  })
})

test('a table cannot stop being owned by accident', async () => {
  await server.migrate(`${owned('rebuilt', BY_USER)} create policy p on rebuilt using (text is not null)`)
  const callers = await threeWriters('rebuilt')
  const rebuild = 'alter table rebuilt drop account_id cascade; alter table rebuilt add account_id uuid;'
  await expect(server.migrate(rebuild)).rejects.toThrow(/rebuilt, which has lost the policy lintel_owner/)
  expect(await seenBy(callers, 'rebuilt')).toEqual(['a1 a2', 'a1 a2', 'b1'])

  await server.sql`drop policy lintel_owner on rebuilt`
  await expect(server.migrate({})).rejects.toThrow(/row-level security[\s\S]*rebuilt, which has lost/)
  await server.migrate("select lintel.share('rebuilt')")
  expect(await seenBy([callers[2]], 'rebuilt')).toEqual(['a1 a2 b1'])
})

describe('visibility: user', () => {
  test('keeps rows and ids to their user with no policy written, and keys with no user to theirs', async () => {
    const definition = withResource('diary', 'diaries', 'user')
    await server.migrate(
      `${owned('diaries', 'user_id text, text text')}
      ${owned('entries', 'diary_id uuid references diaries')}`,
      definition,
    )
    const [ann, bob, otherAnn] = await threeWriters('diaries')
    const nobody = await server.key(ann.account)
    await nobody.call('write', { statements: [["insert into diaries (text) values ('a0')"]] })
    expect((await nobody.call('read', { statements: [[texts('diaries')]] })).output.json).toBe('[{"texts":"a0"}]')
    expect(await seenBy([ann, bob, otherAnn], 'diaries')).toEqual(['a1', 'a2', 'b1'])

    const [{ id }] = await ann.read('select id from diaries')
    const asked = await Promise.all([ann, bob, otherAnn, nobody].map((caller) => caller.call('read', { id })))
    expect(asked.map(({ code }) => code)).toEqual([undefined, 'not_found', 'not_found', 'not_found'])
    expect(await bob.write(['insert into entries (diary_id) values ($)', id])).toBe('not_found')

    expect(await server.warningsAfter({}, withResource('diary', 'diaries'))).toEqual([
      expect.stringContaining('drop policy if exists lintel_user on diaries'),
    ])
    expect(await server.warningsAfter('drop policy lintel_user on diaries')).toEqual([])
    expect(await seenBy([bob], 'diaries')).toEqual(['a0 a1 a2'])
  })

  test('holds in an owned partition, for a quoted name, and over an older default', async () => {
    const migration = `
      create table "Deal" (id serial, account_id uuid, user_id text not null default '', text text) partition by hash (id);
      create table deals_0 partition of "Deal" for values with (modulus 1, remainder 0);
      select lintel.own('"Deal"'), lintel.own('deals_0')`
    expect(await server.warningsAfter(migration, withResource('deal', 'Deal', 'user'))).toEqual([])
    expect(await seenBy(await threeWriters('"Deal"'), 'deals_0')).toEqual(['a1', 'a2', 'b1'])
  })

  test.each([
    ['no_user', owned('no_user')],
    ['not_owned', "create table not_owned (id uuid, user_id text); select lintel.share('not_owned')"],
    ['not_there', 'select'],
  ])('says what the table %s lacks', async (table, migration) => {
    await expect(server.migrate(migration, withResource('thing', table, 'user'))).rejects.toThrow(
      /"thing" has visibility: user.*"user_id text".*lintel\.own/,
    )
  })
})

test('a replay belongs to its user, whichever key that sends', async () => {
  const [ann, annAgain, bob, nobody, nobodyAgain] = await server.account('ann', 'ann', 'bob', null, null)
  const buy = async (caller) => (await caller.buy('same', 'select lintel.user_id(), gen_random_uuid() as receipt'))[0]
  const first = [await buy(ann), await buy(bob), await buy(nobody)]
  expect(first.map(({ user_id }) => user_id)).toEqual(['ann', 'bob', null])
  expect([await buy(annAgain), await buy(bob), await buy(nobodyAgain)]).toEqual(first)
  expect((await server.accounts.get(ann.account)).balance).toBe(97)

  await ann.buy('hers', 'select 1')
  expect(await annAgain.buy('hers', 'select 2 as n')).toBe('idempotency_conflict')
  expect(await bob.buy('hers', 'select 2 as n')).toEqual([{ n: 2 }])
})
