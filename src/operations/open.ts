import { join } from 'node:path'
import { assertCurrentFormat } from '../runtime/format.js'
import type { Service } from '../runtime/service.js'
import type { Settings } from '../runtime/settings.js'
import { type Database, openPostgres } from '../store/database.js'
import { tryOpenEmbedded } from '../store/embedded/open.js'
import { LintelError } from '../store/errors.js'
import { removeChannel } from './channel.js'
import { assertDatabaseChosen } from './database-choice.js'
import { migrateService } from './migrations.js'
import type { Store } from './store.js'

/** How long to wait for another command to finish with the embedded database, its first set-up included. */
export const LOCK_PATIENCE_MS = 60_000
export const LOCK_POLL_MS = 100

export function embeddedDirectory({ definition }: Service, { dataDir }: Settings): string {
  return join(dataDir, definition.folder)
}

export function inUse(directory: string): LintelError {
  return new LintelError(
    'conflict',
    `Another process has the embedded database in ${directory}. Stop it, or set LINTEL_DATA_DIR or DATABASE_URL.`,
  )
}

async function migrated(service: Service, database: Database): Promise<Store> {
  try {
    return { service, database, unreported: await migrateService(service, database) }
  } catch (error) {
    await database.close()
    throw database.health?.failure ?? error
  }
}

/** Opens the service's database and brings it up to date. Undefined while another process has the embedded one. */
export async function tryOpenStore(service: Service, settings: Settings): Promise<Store | undefined> {
  assertCurrentFormat(service)
  if (settings.databaseUrl !== null) {
    return migrated(service, await openPostgres(settings.databaseUrl, service.definition.http.storeTimeoutMs))
  }
  assertDatabaseChosen(service.definition.folder, settings)
  const directory = embeddedDirectory(service, settings)
  const database = await tryOpenEmbedded(directory, () => removeChannel(directory))
  return database && migrated(service, database)
}
