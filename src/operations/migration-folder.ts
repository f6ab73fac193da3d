import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { needsNoCode } from '../definition/handlers.js'
import type { Service } from '../runtime/service.js'
import { PACKED } from '../store/assets.js'
import { LintelError } from '../store/errors.js'
import { type MigrationFolder, readMigrationFolder } from '../store/migration-files.js'

/** Upstreams do all its work, so no function of its own is given `sql`. */
function hasNoUseForTables({ definition, handlers }: Service): boolean {
  const namesTable = Object.values(definition.resources).some(({ table }) => table !== null)
  return needsNoCode(definition) && !namesTable && !['tools', 'onAccountCreated'].some((name) => name in handlers)
}

/**
 * Finds a service's migrations. Only in its source does a missing folder mean that there are none: a compiler or a
 * bundler moves the code and leaves the SQL behind.
 */
export function migrationFolderOf(service: Service): MigrationFolder {
  const { definition, generatedUrl } = service
  const name = definition.folder
  const home = `src/services/${name}`
  const path = `${home}/migrations`
  if (PACKED?.migrations.service === name) return { path, files: PACKED.migrations.files }

  // A CommonJS bundle has no URL.
  const generated = generatedUrl?.startsWith('file:') ? fileURLToPath(generatedUrl) : ''
  const roots = [...(generated ? [resolve(generated, '../../..')] : []), process.cwd()]
  for (const root of roots) {
    if (existsSync(join(root, path))) return readMigrationFolder(join(root, path))
    const isSource = generated === join(root, 'generated', name, 'service.ts') && existsSync(generated)
    if (isSource || existsSync(join(root, home, 'index.ts'))) return { path, files: {} }
  }
  if (hasNoUseForTables(service)) return { path, files: {} }
  throw new LintelError(
    'setup',
    `The service's code was compiled or bundled, and ${resolve(path)} is missing. Copy ${path} to the folder where ` +
      'the program runs. If the service has no migrations, make that folder and leave it empty.',
  )
}
