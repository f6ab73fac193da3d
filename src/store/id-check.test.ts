import { expect, test, vi } from 'vitest'
import { useNotesServer } from '../test-support/notes.js'
import { prepareIdCheck } from './id-check.js'
import { Session } from './session.js'

const server = useNotesServer()

test('calls that share a check each get their own answer, and a further policy is obeyed', async () => {
  const { database } = server.runtime
  const [ann, bob] = [await server.caller(), await server.caller()]
  await server.sql.unsafe(
    "create table pages (id int primary key, account_id uuid, author text); select lintel.own('pages')",
  )
  await server.sql`insert into pages values (1, ${ann.accountId}, 'ann'), (2, ${ann.accountId}, 'eve'), (3, ${bob.accountId}, 'ann')`
  const ask = (check, questions) =>
    Promise.all(
      questions.map(([{ accountId }, ...ids]) =>
        check.allows(new Session(database, { accountId, user: 'ann' }, 5000), ids),
      ),
    )
  const questions = [
    [ann, '1', '2'],
    [bob, '1'],
    [bob, '3'],
    [ann, '1', '3'],
    [ann, '4'],
  ]

  const trips = vi.spyOn(database, 'guard')
  const owned = await prepareIdCheck(database, 'page', 'pages')
  expect(await ask(owned, questions)).toEqual([true, false, true, false, false])
  expect(trips.mock.calls.filter(([query]) => !/\.(record_activity|sweep)/.test(query.text))).toHaveLength(1)
  expect(await ask(owned, [...questions, [ann, 'one'], [ann, '99999999999']])).toEqual([
    true,
    false,
    true,
    false,
    false,
    false,
    false,
  ])

  await server.sql.unsafe('create policy authors on pages as restrictive using (author = lintel.user_id())')
  expect(
    await ask(await prepareIdCheck(database, 'page', 'pages'), [
      [ann, '1'],
      [ann, '2'],
    ]),
  ).toEqual([true, false])
})
