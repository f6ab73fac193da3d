import { randomUUID } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { pino } from 'pino'
import { afterAll, beforeAll, expect } from 'vitest'
import { compileDefinition } from '../compiler/compile.js'
import { withoutUndefined } from '../operations/input.js'
import { readSettings } from '../runtime/settings.js'
import { fetchAdapter } from '../server/adapters/fetch.js'
import { startListening } from '../server/serve.js'
import { createMigratedDatabase } from './migrated.js'
import { wireTo } from './wire.js'

/** The fetch adapter behind Hono's own bridge to Node, when the run asks for it. */
async function throughFetch() {
  const { getRequestListener } = await import('@hono/node-server')
  return (app) => {
    const fetch = fetchAdapter(app)
    const answer = (request, { incoming }) => fetch(request, { address: incoming.socket.remoteAddress })
    return getRequestListener(answer, { overrideGlobalObjects: false })
  }
}

const listenerFor = process.env.TEST_ADAPTER === 'fetch' ? await throughFetch() : undefined

function withOverlay(service, overlay, dataDir) {
  if (!overlay) return service
  const file = join(dataDir, `overlay-${randomUUID()}.yaml`)
  writeFileSync(file, JSON.stringify(overlay))
  const specFolder = fileURLToPath(new URL(`../../spec/${service.definition.folder}`, service.generatedUrl))
  return { ...service, definition: compileDefinition(specFolder, { overlay: file }) }
}

/**
 * Serves a service on a free port, on a database of its own: embedded, or on TEST_DATABASE_URL's Postgres. Passing
 * another server's `database` makes a second instance, which needs Postgres.
 */
export async function startServer(service, { overlay, settings, database: shared } = {}) {
  const database = shared ?? (await createMigratedDatabase(service))
  const logged = []
  const log = pino({ base: null }, { write: (line) => logged.push(line) })
  const served = withOverlay(service, overlay, database.settings.dataDir)
  const allSettings = readSettings({ port: 0, host: '127.0.0.1', ...database.settings, ...settings })
  const { instance, url, reload, close } = await startListening(served, allSettings, { log, listenerFor }).catch(
    async (error) => {
      if (!shared) await database.remove()
      throw error
    },
  )
  const { operations, runtime } = instance
  const wire = (token) => wireTo(url, token, served.definition)

  async function key(account, options = {}) {
    const { id, token } = await operations.keys.create(account, withoutUndefined(options))
    return { ...wire(token), account, keyId: id, token }
  }

  return {
    ...operations,
    url,
    origin: new URL(url).origin,
    database,
    runtime,
    /** As the database's owner. */
    sql: runtime.database.sql,
    logged,
    wire,
    key,
    reload: (next) => reload(async () => next),
    /** A new account with one key. */
    async caller({ name = `account-${randomUUID().slice(0, 8)}`, ...options } = {}) {
      const { credits, trialEndsAt, verified, plan, externalId, ...ofKey } = options
      const ofAccount = withoutUndefined({ credits, trialEndsAt, verified, plan, externalId })
      const { id } = await operations.accounts.create(name, ofAccount)
      return { ...(await key(name, ofKey)), accountId: id }
    },
    async close() {
      await close()
      if (!shared) await database.remove()
    },
  }
}

/** Serves a service for the tests of this file or block. The object is filled in before the first. */
export function useServer(service, options) {
  const server = {}
  beforeAll(async () => {
    Object.assign(server, await startServer(service, options))
  })
  afterAll(() => server.close?.())
  return server
}

/** A caller's `call` for tools that must succeed, which gives the output alone. */
export function succeeding(caller) {
  return async (tool, input) => {
    const { code, sentence, output } = await caller.call(tool, input)
    expect(code, sentence).toBeUndefined()
    return output
  }
}
