import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join, relative, sep } from 'node:path'
import { fileURLToPath } from 'node:url'
import { generate } from '../../compiler/generate.js'
import { LintelError } from '../../store/errors.js'
import { foldersIn } from '../project.js'
import { readManifest } from './installed.js'
import { KIT, mergeManifest } from './manifest.js'

export interface Initialised {
  directory: string
  service: string
  /** Paths from `directory`. A package.json that was there is added to, and counts as written. */
  written: string[]
  /** Files that were there, and were left as they are. */
  kept: string[]
  /** The name that each script got. */
  scripts: Record<string, string>
  notes: string[]
}

const DEFAULT_SERVICE = 'notes'
const TEMPLATE = fileURLToPath(new URL('../template', import.meta.url))
const ES_MODULES = '{ "type": "module" }\n'

const isTaken = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false }) !== undefined

function readTemplate(service: string): Map<string, string> {
  const files = readdirSync(TEMPLATE, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile())
  const entries = files.map((entry): [string, string] => {
    const source = join(entry.parentPath, entry.name)
    // npm leaves a file named .gitignore out of a package.
    const path = relative(TEMPLATE, source)
      .replaceAll(sep, '/')
      .replace(/^gitignore$/, '.gitignore')
    return [path.replace('__service__', service), readFileSync(source, 'utf8').replaceAll('__service__', service)]
  })
  return new Map(entries.sort(([a], [b]) => (a < b ? -1 : 1)))
}

function ignoresEnvFile(directory: string): boolean {
  const path = join(directory, '.gitignore')
  return existsSync(path) && /^(\*\*\/|[/*])?\.env\*?\s*$/m.test(readFileSync(path, 'utf8'))
}

/** Whether a change of the package's module type could break something. */
function hasCode(folder: string): boolean {
  return readdirSync(folder, { withFileTypes: true }).some((entry) => {
    if (!entry.isDirectory()) return /\.[jt]sx?$/.test(entry.name)
    return !/^(node_modules|\.git|\.lintel)$/.test(entry.name) && hasCode(join(folder, entry.name))
  })
}

function assertIsFolder(path: string): void {
  if (!existsSync(path)) assertIsFolder(dirname(path))
  else if (!statSync(path).isDirectory()) throw new LintelError('conflict', `${path} is a file. Nothing was written.`)
}

/** The template's files work only together, so they are never mixed into a service that exists. */
function assertRoomFor(directory: string, service: string, isNamed: boolean): void {
  const folders = ['spec', 'src/services', 'generated'].map((parent) => `${parent}/${service}`)
  for (const folder of [...folders, 'scripts', 'overlays', '.github/workflows']) assertIsFolder(join(directory, folder))
  const others = isNamed ? [] : foldersIn(join(directory, 'src/services')).map((name) => `spec/${name}`)
  const taken = [...folders, ...others].find(
    (folder) => existsSync(join(directory, folder)) && readdirSync(join(directory, folder)).length > 0,
  )
  if (taken === undefined) return
  throw new LintelError(
    'conflict',
    `${taken} already exists, so nothing was written. To add another service, name it with --service.`,
  )
}

export async function initProject(directory: string, named: string | undefined): Promise<Initialised> {
  const service = named ?? DEFAULT_SERVICE
  assertRoomFor(directory, service, named !== undefined)
  const existing = readManifest(directory)
  const has = (path: string): boolean => isTaken(join(directory, path))
  const files = readTemplate(service)
  const kept = [...files.keys()].filter(has)
  const home = `src/services/${service}`
  const notes: string[] = []

  function move(path: string, instead: string, change = (text: string): string => text): string {
    files.set(instead, change(files.get(path) as string)).delete(path)
    return instead
  }
  const moveIfTaken: typeof move = (path, ...rest) => (has(path) ? move(path, ...rest) : path)
  const tsconfig = moveIfTaken('tsconfig.json', `${home}/tsconfig.json`, (text) => text.replace('src/services', '.'))
  const conformance = moveIfTaken('scripts/conformance.mjs', `scripts/conformance-${service}.mjs`)
  moveIfTaken('README.md', `${home}/README.md`)
  // An ignore file of Lintel's must not change what the project's own image holds.
  if (has('Dockerfile') || has('.dockerignore')) {
    const dockerfile = `${service}.Dockerfile`
    move('Dockerfile', dockerfile)
    move('.dockerignore', `${dockerfile}.dockerignore`)
    notes.push(`Your Docker files are as they were. Build this service's image with: docker build -f ${dockerfile} .`)
  }
  // The database holds secrets, and must stay out of git whatever the project's own file says.
  moveIfTaken('.gitignore', '.lintel/.gitignore', () => '*\n')
  if (has('.gitignore') && !ignoresEnvFile(directory)) {
    notes.push('Lintel reads settings such as DATABASE_URL from .env. Add .env to your .gitignore.')
  }

  const staysCommonJs = existing?.manifest.type !== 'module' && existsSync(directory) && hasCode(directory)
  if (staysCommonJs) {
    files.set(`${home}/package.json`, ES_MODULES).set('generated/package.json', ES_MODULES)
    notes.push(`Your package stays CommonJS. Only ${home} and generated/ are marked as ES modules.`)
  }

  mkdirSync(directory, { recursive: true })
  const merged = mergeManifest(existing, { directory, service, tsconfig, conformance, staysCommonJs })
  notes.push(...merged.notes)
  if (!merged.hasKit) {
    const command = `npm install --save-dev ./${KIT}-VERSION.tgz`
    notes.push(`"npm run ${merged.scripts.conformance}" needs the kit. Add it from its tarball: ${command}`)
  }

  for (const path of [...files.keys()].filter(has)) files.delete(path)
  for (const [path, text] of files) {
    const filled = text.replace(/__script:(\w+)__/g, (_, name: string) => merged.scripts[name] as string)
    mkdirSync(dirname(join(directory, path)), { recursive: true })
    writeFileSync(join(directory, path), filled, { flag: 'wx' })
  }
  writeFileSync(join(directory, 'package.json'), merged.text)
  const generated = await generate(directory, service)
  const written = ['package.json', ...files.keys(), ...generated.written]
  return { directory, service, written, kept, scripts: merged.scripts, notes }
}
