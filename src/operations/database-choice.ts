import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { Settings } from '../runtime/settings.js'
import { LintelError } from '../store/errors.js'

/** In a deployment, a new embedded database would take changes that the real one never sees. */
export function assertDatabaseChosen(folder: string, { databaseUrl, dataDir, noNewDatabase }: Settings): void {
  if (databaseUrl !== null || noNewDatabase === null || existsSync(join(dataDir, folder))) return
  throw new LintelError(
    'setup',
    `DATABASE_URL is not set, and ${noNewDatabase}. ` +
      'Set DATABASE_URL, or set LINTEL_DATA_DIR if you do want a new embedded database.',
  )
}
