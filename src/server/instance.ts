import { setTimeout as sleep } from 'node:timers/promises'
import type { H3 } from 'h3'
import type { Store } from '../operations/account-lookup.js'
import { hasChannel, openChannel } from '../operations/channel.js'
import { embeddedDirectory, inUse, LOCK_PATIENCE_MS, LOCK_POLL_MS, tryOpenStore } from '../operations/open.js'
import { createOperations, type Operations } from '../operations/operations.js'
import { createApp } from '../runtime/app.js'
import { createLog, type Logger } from '../runtime/log.js'
import { createRuntime, type Runtime } from '../runtime/runtime.js'
import type { Service } from '../runtime/service.js'
import type { Settings } from '../runtime/settings.js'
import { writeSetting } from '../store/settings.js'
import { startHousekeeping } from './housekeeping.js'

/** A running service that is not tied to a port. */
export interface Instance {
  runtime: Runtime
  app: H3
  operations: Operations
  close(): Promise<void>
}

/** Waits for a command that has the embedded database, but not for another server. */
async function openStore(service: Service, settings: Settings): Promise<Store> {
  const giveUpAt = Date.now() + LOCK_PATIENCE_MS
  for (;;) {
    const store = await tryOpenStore(service, settings)
    if (store) return store
    const directory = embeddedDirectory(service, settings)
    if (Date.now() > giveUpAt || (await hasChannel(directory))) throw inUse(directory)
    await sleep(LOCK_POLL_MS)
  }
}

export async function startInstance(
  service: Service,
  settings: Settings,
  publicUrl: string,
  log: Logger = createLog(settings.logLevel),
): Promise<Instance> {
  const store = await openStore(service, settings)
  const { database } = store
  const closers = [(): Promise<void> => database.close()]
  const close = async (): Promise<void> => {
    for (const closer of closers.splice(0).reverse()) await closer()
  }

  try {
    const runtime = await createRuntime(service, { settings, publicUrl, database, log })
    const operations = createOperations({ ...store, unreported: [] })
    const app = createApp(runtime)
    // Commands that print links run without the server's environment.
    await writeSetting(database, 'public-url', publicUrl)
    if (settings.metricsPort !== null) closers.push(await (await import('./metrics.js')).serveMetrics(runtime))
    if (database.embedded) closers.push(await openChannel(embeddedDirectory(service, settings), operations))
    closers.push(startHousekeeping(runtime))
    return { runtime, app, operations, close }
  } catch (error) {
    await close()
    throw error
  }
}
