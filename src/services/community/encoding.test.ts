import { expect, test } from 'vitest'
import { asAdministrator, createTestDatabase, POSTGRES } from '../../test-support/database.js'
import { startServer } from '../../test-support/server.js'
import community from './index.js'
import { joinMany } from './test-support/community.js'

test.skipIf(!POSTGRES)('an excerpt ends on a whole character in a database that counts bytes', async (context) => {
  const database = await createTestDatabase('community')
  const name = new URL(database.settings.databaseUrl).pathname.slice(1)
  await asAdministrator(`drop database ${name}`)
  await asAdministrator(`create database ${name} template template0 encoding 'SQL_ASCII' locale 'C'`)
  const server = await startServer(community, { database })
  context.onTestFinished(() => server.close().then(database.remove))

  const [ada, bo] = await joinMany(server, 2)
  const threadId = await ada.startThread()
  for (const character of ['é', '語', '🙂']) {
    await bo.ok('reply_to_thread', { threadId, body: character.repeat(300) })
    expect((await ada.inbox())[0].excerpt).toMatch(new RegExp(`^${character}+…$`, 'u'))
  }
})
