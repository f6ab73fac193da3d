import { createApp } from '../../runtime/app.js'
import { readSettings } from '../../runtime/settings.js'
import { fetchInProcess } from '../../server/adapters/fetch.js'
import { nodeAdapter } from '../../server/adapters/node.js'
import { assemble } from '../../server/assemble.js'
import { wireTo } from '../../test-support/wire.js'
import { mountWeb } from '../routes.js'
import { createSite } from '../site.js'
import { serveLocally } from './local-server.js'

/** A fetch into the routes of a slightly different service on the same database, which saves starting another. */
export function variantOf(server, { definition, settings, activity = server.runtime.activity }) {
  const runtime = {
    ...server.runtime,
    definition: { ...server.runtime.definition, ...definition },
    settings: { ...server.runtime.settings, ...settings },
  }
  const app = createApp(runtime)
  const { door } = runtime
  mountWeb(app.router, { ...createSite(runtime.definition, runtime), door, activity, operations: server })
  return (url, init) => fetchInProcess(app)(new Request(url, init))
}

/**
 * Another instance of the service, with settings and a memory of its own. It borrows `server`'s database and log,
 * so it starts at once, and on the embedded database too.
 */
export async function instanceBeside(server, given = {}) {
  const { definition, database, log } = server.runtime
  const settings = readSettings({ ...server.runtime.settings, ...given })
  const service = { ...server.runtime.service, definition }
  let handle = null
  const { origin, port, close } = await serveLocally((...exchange) => handle(...exchange))
  const publicUrl = settings.publicUrl ?? origin
  const { app, runtime, operations } = await assemble(service, { settings, publicUrl, database, log }).catch(
    (error) => {
      close()
      throw error
    },
  )
  handle = nodeAdapter(app)
  const url = `${origin}${app.router.basePath}/mcp`
  return { ...operations, runtime, origin, port, close, wire: (token) => wireTo(url, token, definition) }
}
