import { fileURLToPath } from 'node:url'
import type { Service } from '../runtime/service.js'
import type { Database } from '../store/database.js'
import { migrate } from '../store/migrate.js'
import type { Store } from './store.js'

export interface Migrations {
  /** Applies what is pending, and resolves to the names of all that this connection has applied since it was last asked. */
  apply(): Promise<string[]>
}

export function migrateService(
  { definition: { folder }, generatedUrl }: Service,
  database: Database,
): Promise<string[]> {
  return migrate(database, folder, fileURLToPath(new URL(`../../src/services/${folder}/migrations`, generatedUrl)))
}

export function migrationOperations({ service, database, unreported }: Store): Migrations {
  return { apply: async () => [...unreported.splice(0), ...(await migrateService(service, database))] }
}
