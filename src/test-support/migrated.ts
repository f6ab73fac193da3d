import { hash } from 'node:crypto'
import { existsSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import { inject } from 'vitest'
import { migrationFolderOf } from '../operations/migration-folder.js'
import { userTablesOf } from '../operations/migrations.js'
import { tryOpenStore } from '../operations/open.js'
import { readSettings } from '../runtime/settings.js'
import { createTestDatabase, POSTGRES } from './database.js'

async function makeTemplate(service, template) {
  const { folder } = service.definition
  const { settings, remove } = await createTestDatabase(folder)
  try {
    const { database } = await tryOpenStore(service, readSettings(settings))
    await database.close()
    renameSync(join(settings.dataDir, folder, 'data'), template)
  } catch (error) {
    // Another worker may have been quicker.
    if (!existsSync(template)) throw error
  } finally {
    await remove()
  }
}

/**
 * A database for a test that is not about the first start. An embedded one is a copy of one that this run has migrated,
 * which halves the start. On Postgres migrating is quick, so there every test still begins with an empty database.
 */
export async function createMigratedDatabase(service) {
  const { definition } = service
  if (POSTGRES) return createTestDatabase(definition.folder)
  const schema = [definition.folder, migrationFolderOf(service).files, userTablesOf(definition)]
  const template = join(inject('templates'), hash('sha256', JSON.stringify(schema)))
  if (!existsSync(template)) await makeTemplate(service, template)
  return createTestDatabase(definition.folder, { template })
}
