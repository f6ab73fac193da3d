// The files that are not code: SQL, styles and the like. `lintel build` packs them, so nothing else reads them from disk.
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { LintelError } from './errors.js'

/** Each file's text, by its name. */
export type Texts = Record<string, string>

export interface Packed {
  version: string
  /** Lintel's own files, by their paths from src/. */
  assets: Texts
  /** The migrations of the one service that was built. */
  migrations: { service: string; files: Texts }
}

/** `lintel build` puts a value in its place. */
declare const LINTEL_PACKED: Packed | undefined

export const PACKED: Packed | undefined = typeof LINTEL_PACKED === 'undefined' ? undefined : LINTEL_PACKED

// Not a literal in `new URL`, which webpack would take for an import.
const TO_SOURCE_ROOT = '../'

/** In someone else's bundle this module is elsewhere, or has no URL, and what lies around it is not Lintel's. */
function locate(path: string): URL {
  const own = import.meta.url
  if (/\/store\/assets\.[jt]s(\?|$)/.test(own) && existsSync(new URL(own))) return new URL(TO_SOURCE_ROOT + path, own)
  throw new LintelError(
    'setup',
    'Lintel was bundled without its SQL and styles. Mark the package "lintel" as external in your bundler ' +
      '(esbuild: --external:lintel; Next.js: serverExternalPackages: [\'lintel\']), or use "lintel build".',
  )
}

/** One of Lintel's own files, by its path from src/. */
export function readAsset(path: string): string {
  const text = PACKED ? PACKED.assets[path] : readFileSync(locate(path), 'utf8')
  if (text === undefined) throw new Error(`${path} was not packed.`)
  return text
}

/** The files in one of Lintel's own folders. */
export function readAssetFolder(folder: string): Texts {
  const names = PACKED
    ? Object.keys(PACKED.assets).flatMap((path) => (path.startsWith(`${folder}/`) ? path.slice(folder.length + 1) : []))
    : readdirSync(locate(folder))
  return Object.fromEntries(names.map((name) => [name, readAsset(`${folder}/${name}`)]))
}

export const LINTEL_VERSION: string = PACKED?.version ?? JSON.parse(readAsset('../package.json')).version
