import { existsSync, readFileSync, realpathSync } from 'node:fs'
import { dirname, join } from 'node:path'

export interface Installed {
  /** With links followed. */
  folder: string
  name: string
  version: string
  peerDependencies?: Record<string, string>
  /** Some packages name their optional peers only here. */
  peerDependenciesMeta?: Record<string, object>
}

/** A folder and those above it, nearest first. */
export function ancestorsOf(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...ancestorsOf(dirname(folder))]
}

/** The package that code in a folder gets under a name. `require.resolve` would not do: `exports` may hide it. */
export function findInstalled(name: string, from: string): Installed | undefined {
  const manifest = ancestorsOf(from)
    .map((folder) => join(folder, 'node_modules', name, 'package.json'))
    .find(existsSync)
  if (manifest === undefined) return undefined
  const written = JSON.parse(new TextDecoder().decode(readFileSync(manifest)))
  return { name, ...written, folder: realpathSync(dirname(manifest)) }
}
