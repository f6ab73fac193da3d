import { expect, test } from 'vitest'
import { POSTGRES } from '../test-support/database.js'
import { notes } from '../test-support/notes.js'
import { startServer } from '../test-support/server.js'
import { seedDemo } from './demo.js'

test.skipIf(POSTGRES)('after a first start that died while seeding, the next shows a key', async (context) => {
  const server = await startServer(notes)
  context.onTestFinished(() => server.close())
  const seed = (demo) =>
    seedDemo({
      runtime: { ...server.runtime, service: { ...notes, handlers: { ...notes.handlers, demo } } },
      operations: server,
    })
  // A hook that never returns leaves the database as a kill would.
  await new Promise((reached) => seed(() => new Promise(reached)))

  const token = await seed()
  expect((await server.wire(token).call('get_credits')).output).toMatchObject({ balance: 1000 })
  expect(await seed()).toBeUndefined()
})
