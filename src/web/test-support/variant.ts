import { createApp } from '../../runtime/app.js'
import { mountWeb } from '../routes.js'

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
