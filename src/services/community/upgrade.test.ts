import { expect, onTestFinished, test } from 'vitest'
import { borrow, WITH_FIXTURES } from '../../test-support/fixtures.js'
import { emptyTables, expectKept, LACKS_RELEASE, rowsOf, unpackRelease } from '../../test-support/released.js'
import { startServer, succeeding } from '../../test-support/server.js'
import community from './index.js'
import { joinMany } from './test-support/community.js'

test.skipIf(LACKS_RELEASE)("the first release's database opens whole", async () => {
  const release = await unpackRelease('community')
  const old = await release.start((await release.load('src/services/community/index.ts')).default)
  onTestFinished(old.close)
  const [ada, bo] = await joinMany(old, 2)
  const threadId = await ada.startThread()
  await bo.ok('reply_to_thread', { threadId, body: 'Reply' })
  await bo.ok('cast_vote', { proposalId: await ada.propose(), choice: 'yes' })
  const inbox = await ada.inbox()
  const before = await rowsOf(old)
  expect(emptyTables(before, 'public')).toEqual([])
  await old.close()

  const server = await startServer(community, { database: release.database, settings: WITH_FIXTURES })
  onTestFinished(server.close)
  expectKept(before, await rowsOf(server))
  // None of the members has become a fixture account.
  await (await borrow(server)).remove()
  expectKept(before, await rowsOf(server))
  const ok = succeeding(server.wire(ada.token))
  expect((await ok('list_notifications')).notifications).toEqual(inbox)
  await ok('reply_to_thread', { threadId, body: 'Thanks' })
})
