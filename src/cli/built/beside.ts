// What a built server needs beside it. Once this is bundled, its own URL is that of server.mjs.
import { existsSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { Settings } from '../../runtime/settings.js'
import { LintelError } from '../../store/errors.js'
import type { Built } from './built.js'
import { findInstalled } from './installed.js'

const FOLDER = dirname(fileURLToPath(import.meta.url))
const MOST_NAMED = 3

function someOf(names: string[]): string {
  const others = names.length - MOST_NAMED
  return names.slice(0, MOST_NAMED).join(', ') + (others > 0 ? ` and ${others} more` : '')
}

export function assertHasDatabase({ databaseUrl }: Settings, { embedded }: Built): void {
  if (databaseUrl !== null) return
  const needed = Object.entries(embedded)
  if (needed.every(([name, version]) => findInstalled(name, FOLDER)?.version === version)) return
  throw new LintelError(
    'setup',
    'DATABASE_URL is not set. Set it to the URL of a Postgres database, such as postgres://USER:PASSWORD@HOST/NAME.\n' +
      `To try this server on the embedded database instead, run this in ${FOLDER}:\n\n` +
      `  npm install --save-exact ${needed.map((parts) => parts.join('@')).join(' ')}`,
  )
}

/** Only a warning, because a migration or a new key needs none of them. */
export function warnOfMissing({ packages, files }: Built): void {
  const uninstalled = packages.filter((name) => !findInstalled(name, FOLDER))
  if (uninstalled.length > 0) {
    console.error(
      `Not installed: ${someOf(uninstalled)}. Code that needs them will fail. Run "npm install" in ${FOLDER}.`,
    )
  }
  const absent = files.filter((path) => !existsSync(join(FOLDER, path)))
  if (absent.length > 0) {
    console.error(`Not in ${FOLDER}: ${someOf(absent)}. Code that reads them will fail. Ship all that the build wrote.`)
  }
}
