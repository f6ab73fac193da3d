import { resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import {
  dependencyOf,
  type Entries,
  installedAs,
  linkFrom,
  type Manifest,
  type ManifestFile,
  readManifest,
} from './installed.js'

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

/** A version range would fetch whatever has Lintel's name on the public registry, so none is ever made up. */
function addDependencies(manifest: Manifest, directory: string): void {
  function add(section: 'dependencies' | 'devDependencies', name: string, spec: string | undefined): void {
    if (spec === undefined || dependencyOf(manifest, name) !== undefined) return
    const entries = Object.entries({ ...manifest[section], [name]: spec })
    manifest[section] = Object.fromEntries(entries.sort(([a], [b]) => a.localeCompare(b, 'en')))
  }
  const own = readManifest(OWN_FOLDER)?.manifest
  add('dependencies', 'lintel', installedAs('lintel', OWN_FOLDER, directory) ?? linkFrom(directory, OWN_FOLDER))
  add('devDependencies', KIT, installedAs(KIT, OWN_FOLDER, directory))
  for (const tool of TOOLS) add('devDependencies', tool, dependencyOf(own, tool))
}

/** A script of the project's own keeps its name, and Lintel's becomes SERVICE:NAME. */
function addScripts(manifest: Manifest, { service, tsconfig, conformance }: Layout): Entries {
  const wanted = {
    start: `lintel serve --service ${service}`,
    dev: `lintel serve --service ${service} --watch`,
    generate: 'lintel generate',
    build: `lintel build --service ${service}`,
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
