import { existsSync, readFileSync, realpathSync } from 'node:fs'
import { join, relative, resolve, sep } from 'node:path'
import { isObject } from '../../definition/json.js'
import { LintelError } from '../../store/errors.js'

export type Entries = Record<string, string>

export interface Manifest {
  name?: string
  type?: string
  scripts?: Entries
  dependencies?: Entries
  devDependencies?: Entries
  optionalDependencies?: Entries
}

export interface ManifestFile {
  manifest: Manifest
  text: string
}

export function readManifest(folder: string): ManifestFile | undefined {
  const path = join(folder, 'package.json')
  if (!existsSync(path)) return undefined
  const text = new TextDecoder().decode(readFileSync(path))
  try {
    const manifest: unknown = JSON.parse(text)
    if (isObject(manifest)) return { manifest, text }
    throw new Error('it is not an object')
  } catch (error) {
    throw new LintelError('invalid', `${path} cannot be read: ${(error as Error).message}. Nothing was written.`)
  }
}

export function dependencyOf(manifest: Manifest | undefined, name: string): string | undefined {
  return manifest?.dependencies?.[name] ?? manifest?.devDependencies?.[name] ?? manifest?.optionalDependencies?.[name]
}

export const linkFrom = (directory: string, path: string): string =>
  `file:${relative(realpathSync(directory), path).replaceAll(sep, '/')}`

/** How the project that installed Lintel asked for a package, as `directory` would have to say it. */
export function installedAs(name: string, lintelFolder: string, directory: string): string | undefined {
  const [host, ...below] = lintelFolder.split(`${sep}node_modules${sep}`) as [string, ...string[]]
  const spec = below.length > 0 ? dependencyOf(readManifest(host)?.manifest, name) : undefined
  const path = /^(?:file:|link:|(?=\.\.?\/))(.*)/.exec(spec ?? '')?.[1]
  return path === undefined ? spec : linkFrom(directory, resolve(host, path))
}
