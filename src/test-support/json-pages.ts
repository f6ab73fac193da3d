import { once } from 'node:events'
import { createServer } from 'node:http'
import { onTestFinished } from 'vitest'

/** An app that has these JSON documents by path, and its home page for any other. Gives its origin. */
export async function serveJsonPages(pages) {
  const server = createServer(({ url }, response) => response.end(JSON.stringify(pages[url]) ?? '<h1>Home</h1>'))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  return `http://127.0.0.1:${server.address().port}`
}
