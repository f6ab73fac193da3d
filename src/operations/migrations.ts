import type { Definition } from '../definition/definition.js'
import type { Service } from '../runtime/service.js'
import type { Database } from '../store/database.js'
import { migrate } from '../store/migrate.js'
import type { UserTable } from '../store/owned-tables.js'
import { migrationFolderOf } from './migration-folder.js'
import type { Store } from './store.js'

export interface Migrations {
  /** Applies what is pending, and resolves to the names of all that this connection has applied since it was last asked. */
  apply(): Promise<string[]>
}

export function userTablesOf({ resources }: Definition): UserTable[] {
  return Object.entries(resources).flatMap(([resource, { table, visibility }]) =>
    table !== null && visibility === 'user' ? { resource, table } : [],
  )
}

export function migrateService(service: Service, database: Database): Promise<string[]> {
  const { definition } = service
  return migrate(database, {
    service: definition.folder,
    folder: migrationFolderOf(service),
    userTables: userTablesOf(definition),
  })
}

export function migrationOperations({ service, database, unreported }: Store): Migrations {
  return { apply: async () => [...unreported.splice(0), ...(await migrateService(service, database))] }
}
