import { existsSync, readFileSync, realpathSync } from 'node:fs'
import { join, relative, resolve, sep } from 'node:path'
import { fileURLToPath } from 'node:url'
import { isObject } from '../../runtime/json.js'
import { LintelError } from '../../store/errors.js'

type Entries = Record<string, string>

interface Manifest {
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

interface Layout {
  directory: string
  service: string
  /** Paths from `directory`. */
  tsconfig: string
  conformance: string
  staysCommonJs: boolean
}

interface Merged {
  text: string
  /** The name that each script got. */
  scripts: Entries
  hasKit: boolean
  notes: string[]
}

export const KIT = 'lintel-conformance'
const OWN_FOLDER = resolve(fileURLToPath(new URL('../../..', import.meta.url)))
const TOOLS = ['@types/node', 'jiti', 'typescript']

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

function dependencyOf(manifest: Manifest | undefined, name: string): string | undefined {
  return manifest?.dependencies?.[name] ?? manifest?.devDependencies?.[name] ?? manifest?.optionalDependencies?.[name]
}

const linkFrom = (directory: string, path: string): string =>
  `file:${relative(realpathSync(directory), path).replaceAll(sep, '/')}`

/** How the project that installed this Lintel asked for a package, as `directory` would have to say it. */
function installedAs(name: string, directory: string): string | undefined {
  const [host, ...below] = OWN_FOLDER.split(`${sep}node_modules${sep}`) as [string, ...string[]]
  const spec = below.length > 0 ? dependencyOf(readManifest(host)?.manifest, name) : undefined
  const path = /^(?:file:|link:|(?=\.\.?\/))(.*)/.exec(spec ?? '')?.[1]
  return path === undefined ? spec : linkFrom(directory, resolve(host, path))
}

/** A version range would fetch whatever has Lintel's name on the public registry, so none is ever made up. */
function addDependencies(manifest: Manifest, directory: string): void {
  function add(section: 'dependencies' | 'devDependencies', name: string, spec: string | undefined): void {
    if (spec === undefined || dependencyOf(manifest, name) !== undefined) return
    const entries = Object.entries({ ...manifest[section], [name]: spec })
    manifest[section] = Object.fromEntries(entries.sort(([a], [b]) => a.localeCompare(b, 'en')))
  }
  const own = readManifest(OWN_FOLDER)?.manifest
  add('dependencies', 'lintel', installedAs('lintel', directory) ?? linkFrom(directory, OWN_FOLDER))
  add('devDependencies', KIT, installedAs(KIT, directory))
  for (const tool of TOOLS) add('devDependencies', tool, dependencyOf(own, tool))
}

/** A script of the project's own keeps its name, and Lintel's becomes SERVICE:NAME. */
function addScripts(manifest: Manifest, { service, tsconfig, conformance }: Layout): Entries {
  const wanted = {
    start: `lintel serve --service ${service}`,
    dev: `lintel serve --service ${service} --watch`,
    generate: 'lintel generate',
    test: `node --import jiti/register --test src/services/${service}/*.test.ts`,
    typecheck: `tsc -p ${tsconfig}`,
    conformance: `node ${conformance}`,
  }
  const scripts = { ...manifest.scripts }
  // What `npm init` leaves.
  if (scripts.test === 'echo "Error: no test specified" && exit 1') delete scripts.test
  const names: Entries = {}
  for (const [name, command] of Object.entries(wanted)) {
    const free = (scripts[name] ?? command) === command ? name : `${service}:${name}`
    scripts[free] ??= command
    names[name] = free
  }
  manifest.scripts = scripts
  return names
}

export function mergeManifest(existing: ManifestFile | undefined, layout: Layout): Merged {
  const { manifest: given = {}, text = '' } = existing ?? {}
  const manifest: Manifest = { ...(!given.name && { name: layout.service.toLowerCase(), private: true }), ...given }
  const notes: string[] = []
  if (!layout.staysCommonJs) {
    if (given.type === 'commonjs') notes.push('package.json now has "type": "module". There was no code to break.')
    manifest.type = 'module'
  }
  const scripts = addScripts(manifest, layout)
  const renamed = Object.entries(scripts).flatMap(([name, given]) => (name === given ? [] : [given]))
  if (renamed.length > 0) notes.push(`Your scripts are as they were. Lintel's are named ${renamed.join(', ')}.`)
  addDependencies(manifest, layout.directory)

  const json = `${JSON.stringify(manifest, null, /^[ \t]+/m.exec(text)?.[0] ?? 2)}\n`
  const hasKit = dependencyOf(manifest, KIT) !== undefined
  return { text: text.includes('\r\n') ? json.replaceAll('\n', '\r\n') : json, scripts, hasKit, notes }
}
