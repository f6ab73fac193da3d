import { setTimeout as sleep } from 'node:timers/promises'
import { callerValuesOf } from '../definition/caller-values.js'
import { publishesRecheck } from '../definition/own-keys.js'
import { hasChannel, openChannel } from '../operations/channel.js'
import { migrateService, userTablesOf } from '../operations/migrations.js'
import { embeddedDirectory, inUse, LOCK_PATIENCE_MS, LOCK_POLL_MS, tryOpenStore } from '../operations/open.js'
import { recordServedLimits } from '../operations/served-limits.js'
import type { Store } from '../operations/store.js'
import type { Deployment } from '../runtime/deployment.js'
import { createLog, type Logger } from '../runtime/log.js'
import type { Service } from '../runtime/service.js'
import type { Settings } from '../runtime/settings.js'
import { handlersOf } from '../runtime/tools.js'
import { isolationWarnings } from '../store/isolation.js'
import { writeSetting } from '../store/settings.js'
import { type Assembly, assemble } from './assemble.js'
import { startHousekeeping } from './housekeeping.js'

interface Parts extends Assembly {
  /** What the operator should be told of the service. */
  warnings: string[]
}

/** A running service that is not tied to a port. */
export interface Instance extends Parts {
  /** Becomes another version of the service, on the database that is open. If that fails, this version stays. */
  replace(service: Service): Promise<void>
  close(): Promise<void>
}

const UNSTATED_RECHECK =
  'This service has authenticate, so its server publishes how late a revocation can be. State auth.recheck in the spec, ' +
  'and the generated page and contract will say so too.'

/** Waits for a command that has the embedded database, but not for another server. */
async function openStore(service: Service, settings: Settings): Promise<Store> {
  const giveUpAt = Date.now() + LOCK_PATIENCE_MS
  for (;;) {
    const store = await tryOpenStore(service, settings)
    if (store) return store
    const directory = embeddedDirectory(service, settings)
    if (Date.now() > giveUpAt || hasChannel(directory)) throw inUse(directory)
    await sleep(LOCK_POLL_MS)
  }
}

const NO_CREDENTIAL =
  "An upstream is sent {credential}, and the service has no authenticate. Lintel's own keys are never passed on, so " +
  'those tools refuse every call. Write the hook, as docs/callers.md shows.'

async function prepare(service: Service, deployment: Deployment): Promise<Parts> {
  const assembly = await assemble(service, deployment)
  const warnings = await isolationWarnings(deployment.database, userTablesOf(service.definition))
  if (publishesRecheck(assembly.runtime.definition) && !publishesRecheck(service.definition))
    warnings.push(UNSTATED_RECHECK)
  if (callerValuesOf(service.definition).has('credential') && !handlersOf(service).authenticate)
    warnings.push(NO_CREDENTIAL)
  return { ...assembly, warnings }
}

export async function startInstance(
  service: Service,
  settings: Settings,
  publicUrl: string,
  log: Logger = createLog(settings.logLevel),
): Promise<Instance> {
  const { database } = await openStore(service, settings)
  const deployment = { settings, publicUrl, database, log }
  const closers: (() => Promise<void>)[] = []

  async function attach({ runtime, operations }: Parts): Promise<void> {
    await recordServedLimits(database, runtime.definition)
    if (settings.metricsPort !== null) closers.push(await (await import('./metrics.js')).serveMetrics(runtime))
    if (database.embedded) closers.push(await openChannel(embeddedDirectory(service, settings), operations))
    closers.push(startHousekeeping(runtime), runtime.close)
  }
  async function detach(): Promise<void> {
    for (const closer of closers.splice(0).reverse()) await closer()
  }
  let closing: Promise<void> | undefined
  const close = (): Promise<void> => (closing ??= detach().then(() => database.close()))

  try {
    const instance: Instance = {
      ...(await prepare(service, deployment)),
      close,
      async replace(next) {
        await migrateService(next, database)
        const parts = await prepare(next, deployment)
        await detach()
        await attach(Object.assign(instance, parts))
      },
    }
    // Commands that print links run without the server's environment.
    await writeSetting(database, 'public-url', publicUrl)
    await attach(instance)
    return instance
  } catch (error) {
    await close()
    throw error
  }
}
