// Names for files that say nothing of the machine which builds them.
import { existsSync } from 'node:fs'
import { basename, dirname, isAbsolute, join, relative, sep } from 'node:path'
import { FILES_FOLDER } from '../built/built.js'
import { ancestorsOf } from '../built/installed.js'
import { readManifest } from '../init/installed.js'

export const slashed = (path: string): string => path.replaceAll(sep, '/')

export function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path)
  return way.split(sep)[0] !== '..' && !isAbsolute(way)
}

export const isInNodeModules = (path: string): boolean => path.split(sep).includes('node_modules')

/** The project, or else the linked package, such as a workspace's, that a file belongs to. */
export function homeOf(path: string): { folder: string; label: string } | undefined {
  if (isWithin(process.cwd(), path)) return { folder: process.cwd(), label: '' }
  for (const folder of ancestorsOf(path).filter((one) => existsSync(join(one, 'package.json')))) {
    const name = readManifest(folder)?.manifest.name
    if (name) return { folder, label: `linked/${name}` }
  }
  return undefined
}

export function labelOf(path: string): string {
  const installed = path.lastIndexOf(`${sep}node_modules${sep}`)
  if (installed !== -1) return slashed(path.slice(installed + 1))
  const { folder, label } = homeOf(path) ?? { folder: dirname(path), label: `linked/${basename(dirname(path))}` }
  return slashed(join(label, relative(folder, path)))
}

/** Where a file of the service is, as seen from server.mjs. */
export const shippedPathOf = (path: string): string => `${FILES_FOLDER}/${labelOf(path)}`
