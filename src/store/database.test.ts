import { once } from 'node:events'
import { createServer } from 'node:net'
import { expect, onTestFinished, test } from 'vitest'
import { openPostgres } from './database.js'

test('a Postgres without TLS is named as the reason why a URL that demands it fails', async () => {
  // N is how Postgres declines a request for TLS.
  const server = createServer((socket) => socket.once('data', () => socket.end('N')))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close())
  const url = `postgres://lintel@127.0.0.1:${server.address().port}/lintel?sslmode=verify-full`
  await expect(openPostgres(url, 1000)).rejects.toMatchObject({
    name: 'LintelError',
    message: expect.stringMatching(/SSL_NOT_SUPPORTED.*Check DATABASE_URL/),
  })
})
