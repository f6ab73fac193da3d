import { beforeAll, expect, onTestFinished, test, vi } from 'vitest'
import { owned, useTables } from '../test-support/tables.js'
import { Session } from './session.js'

const server = useTables()
beforeAll(() => server.migrate(owned('notes')))

async function writingSession() {
  const [{ accountId }] = await server.account()
  const session = new Session(server.runtime.database, { accountId, user: null }, 5000)
  session.allowWrites()
  const guard = vi.spyOn(server.runtime.database, 'guard')
  onTestFinished(() => guard.mockRestore())
  return { session, guard, notes: () => server.sql`select text from notes where account_id = ${accountId}` }
}

test('a statement and its commit take two round trips', async () => {
  const { session, guard, notes } = await writingSession()
  await session.sql`insert into notes (text) values ('kept')`
  await session.commit()
  // The first is the wait for a connection, which sends nothing.
  expect(guard).toHaveBeenCalledTimes(3)
  expect(await notes()).toEqual([{ text: 'kept' }])
})

test('after a first statement that was never sent, the next is still inside the transaction', async () => {
  const { session, guard, notes } = await writingSession()
  guard.mockImplementationOnce(async (reserving) => reserving).mockRejectedValueOnce(new Error('not sent'))
  await expect(session.sql`insert into notes (text) values ('undone')`).rejects.toThrow('not sent')
  await session.sql`insert into notes (text) values ('undone')`
  session.close()
  expect(await notes()).toEqual([])
})

test('a first statement that fails aborts the transaction', async () => {
  const { session, notes } = await writingSession()
  await expect(session.sql`select 1 / 0`).rejects.toThrow('division by zero')
  await expect(session.sql`insert into notes (text) values ('undone')`).rejects.toThrow('aborted')
  await expect(session.commit()).rejects.toThrow('aborted')
  session.close()
  expect(await notes()).toEqual([])
})
