import { toNodeHandler } from 'h3/node'
import { createOperations } from '../../operations/operations.js'
import { createApp } from '../../runtime/app.js'
import { createRuntime } from '../../runtime/runtime.js'
import { readSettings } from '../../runtime/settings.js'
import { notes } from '../../test-support/notes.js'
import { wireTo } from '../../test-support/wire.js'
import { mountWeb } from '../routes.js'
import { serveLocally } from './local-server.js'

/** A fetch into the routes of a slightly different service on the same database, which saves starting another. */
export function variantOf(server, { definition, settings }) {
  const runtime = {
    ...server.runtime,
    definition: { ...server.runtime.definition, ...definition },
    settings: { ...server.runtime.settings, ...settings },
  }
  const app = createApp(runtime)
  mountWeb(app, runtime, server)
  return (url, init) => app.fetch(new Request(url, init))
}

/**
 * Another instance of the notes service, with settings and a memory of its own. It borrows `server`'s database and log,
 * so it starts at once, and on the embedded database too.
 */
export async function instanceBeside(server, given = {}) {
  const { definition, database, log } = server.runtime
  const settings = readSettings({ ...server.runtime.settings, ...given })
  const service = { ...notes, definition }
  let handle = null
  const { origin, port, close } = await serveLocally((...exchange) => handle(...exchange))
  const publicUrl = settings.publicUrl ?? origin
  const runtime = await createRuntime(service, { settings, publicUrl, database, log })
  const operations = createOperations({ service, database, publicUrl, unreported: [] })
  const app = createApp(runtime)
  try {
    mountWeb(app, runtime, operations)
  } catch (error) {
    close()
    throw error
  }
  handle = toNodeHandler(app)
  return { ...operations, runtime, origin, port, close, wire: (token) => wireTo(`${origin}/mcp`, token, definition) }
}
