import { setTimeout as sleep } from 'node:timers/promises'
import { expect, onTestFinished, test, vi } from 'vitest'
import { useNotesServer } from '../../test-support/notes.js'
import { succeeding } from '../../test-support/server.js'
import { rpc, toolCall } from '../../test-support/wire.js'

const server = useNotesServer({ overlay: { limits: { 'key-messages': { max: 10 } } } })

async function callerWithNote() {
  const caller = await server.caller()
  return { ...caller, ...(await succeeding(caller)('create_note', { text: 'mine' })) }
}

/** Holds back each answer of the database, and notes how many others were awaited when each query was sent. */
function watchTrips(delayMs) {
  const { database } = server.runtime
  const guard = database.guard
  const trips = []
  let awaited = 0
  const spy = vi.spyOn(database, 'guard').mockImplementation((query, since) => {
    if (/record_activity|sweep|fixture/.test(query.text)) return guard(query, since)
    trips.push(awaited++)
    return guard(query, since).finally(() => sleep(delayMs).then(() => awaited--))
  })
  onTestFinished(() => spy.mockRestore())
  return trips
}

test("an id's check travels beside admission, so a read takes two round trips in series", async () => {
  const { call, noteId } = await callerWithNote()
  const trips = watchTrips(10)
  expect((await call('get_note', { noteId })).output.text).toBe('mine')
  expect(trips).toEqual([0, 1, 0])
})

test('a key that gets no call through soon costs no check', async () => {
  const { post, call, noteId } = await callerWithNote()
  await post(Array.from({ length: 9 }, (_, id) => rpc('ping', {}, id)))
  for (let refused = 0; refused < 4; refused++) expect((await call('get_note', { noteId })).status).toBe(429)
  const trips = watchTrips(0)
  expect((await call('get_note', { noteId })).status).toBe(429)
  expect(trips).toHaveLength(1)
})

test('a key that was moved to another account does not keep what was checked for the first', async () => {
  const [{ call, noteId, keyId }, other] = [await callerWithNote(), await server.caller()]
  await server.sql`update lintel.keys set account_id = ${other.accountId}, scopes = scopes where id = ${keyId}`
  expect((await call('get_note', { noteId })).code).toBe('not_found')
})

test("a later call of a batch sees the earlier one's deletion", async () => {
  const { post, noteId } = await callerWithNote()
  const batch = [toolCall('create_note', { text: 'a', script: ['wipe'] }, 1), toolCall('get_note', { noteId }, 2)]
  expect((await post(batch)).json[1].result._meta['lintel/error'].code).toBe('not_found')
})

test.each([[{ toString: 1 }], [['a']], ['nul\u0000'], ['\ud800'], [5], [null]])(
  'the id %j, which no schema has seen yet, fails only its own call',
  async (odd) => {
    const [bad, good] = [await callerWithNote(), await callerWithNote()]
    const replies = await Promise.all([
      bad.call('get_note', { noteId: odd }),
      good.call('get_note', { noteId: good.noteId }),
    ])
    expect(replies.map(({ code }) => code)).toEqual([
      expect.stringMatching(/^(invalid_arguments|not_found)$/),
      undefined,
    ])
  },
)
