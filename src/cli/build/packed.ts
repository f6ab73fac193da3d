import { existsSync, readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { LINTEL_VERSION, type Packed, readAsset } from '../../store/assets.js'
import { readMigrationFolder } from '../../store/migration-files.js'
import { slashed } from './places.js'

/** src/ in a checkout, and dist/ in the package. */
export const LINTEL_CODE = fileURLToPath(new URL('../..', import.meta.url))

const NOT_FOR_SERVING = /^(cli|compiler|services)\/|test-support\/|\.(ts|snap)$|(^|\/)\./

/** In the package, a module differs from a script for the pages by having declarations. */
function isAsset(path: string): boolean {
  if (NOT_FOR_SERVING.test(path) || !statSync(join(LINTEL_CODE, path)).isFile()) return false
  return !(path.endsWith('.js') && existsSync(join(LINTEL_CODE, path.replace(/js$/, 'd.ts'))))
}

/** The texts go in as they are on disk, so every hash is what `lintel serve` makes of them. */
export function pack(service: string): Packed {
  const paths = readdirSync(LINTEL_CODE, { recursive: true, encoding: 'utf8' }).map(slashed).filter(isAsset)
  const migrations = `src/services/${service}/migrations`
  return {
    version: LINTEL_VERSION,
    assets: Object.fromEntries(paths.sort().map((path) => [path, readAsset(path)])),
    migrations: { service, files: existsSync(migrations) ? readMigrationFolder(migrations).files : {} },
  }
}
