// Which packages stay out of the bundle. It is always the one that the service itself names, even if the cause lies in
// a dependency of that one, so npm can give each package the versions that it asks for.
import { dirname, resolve } from 'node:path'
import { LintelError } from '../../store/errors.js'
import { ancestorsOf, findInstalled, type Installed } from '../built/installed.js'
import { type Entries, readManifest } from '../init/installed.js'
import { IS_LINTEL } from './esbuild.js'
import type { Lookups } from './lookups.js'
import { isInNodeModules, shippedPathOf } from './places.js'
import { whyUnbundlable } from './probe.js'
import { packageNameOf, type Survey } from './survey.js'

export interface Listed {
  name: string
  version: string
  reason: string
  /** What package.json says for it. */
  spec: string
  /** The file that it was installed from, which goes along. */
  tarball?: string
}

interface Need {
  name: string
  /** The folder of the code that needs it. */
  from: string
  reason: string
}

/** What the package.json files above a folder depend on, the nearest winning. Local paths are made absolute. */
function declaredFor(from: string): Entries {
  const entries = ancestorsOf(from)
    .toReversed()
    .flatMap((folder) => {
      const { dependencies, devDependencies, optionalDependencies } = readManifest(folder)?.manifest ?? {}
      return Object.entries({ ...devDependencies, ...optionalDependencies, ...dependencies }).map(([name, spec]) => [
        name,
        spec.replace(/^(?:file:|(?=\.\.?\/))(.*)/, (_, path: string) => `file:${resolve(folder, path)}`),
      ])
    })
  return Object.fromEntries(entries)
}

/** A name that is computed may be any that starts with one of the module's strings, as `icons-${set}` does. */
function isNamedIn({ names, computesNames }: Lookups, name: string): boolean {
  const isStart = (text: string): boolean => name.startsWith(/[-/]$/.test(text) ? text : `${text}-`)
  return names.some((text) => packageNameOf(text) === name || (computesNames && isStart(text)))
}

function foundAtRunTime({ lookups }: Survey): Need[] {
  return [...lookups].flatMap(([path, found]) => {
    const from = dirname(path)
    return Object.keys(declaredFor(from))
      .filter((name) => !IS_LINTEL.test(name) && isNamedIn(found, name) && findInstalled(name, from))
      .map((name) => ({ name, from, reason: 'the service finds it at run time' }))
  })
}

async function unbundlable({ imports }: Survey, named: string[]): Promise<Need[]> {
  const sorted = imports.toSorted((a, b) => (a.importer + a.path < b.importer + b.path ? -1 : 1))
  const folders = [...new Set(sorted.map(({ installed }) => installed.folder))]
  const needs = folders.map(async (folder) => {
    const uses = sorted.filter(({ installed }) => installed.folder === folder)
    const reason = await whyUnbundlable([...new Set(uses.map(({ path }) => path))], named)
    return reason ? uses.map(({ name, importer }) => ({ name, from: dirname(importer), reason })) : []
  })
  return (await Promise.all(needs)).flat()
}

/** Says where npm gets the very version that is installed here. */
function sourceOf({ name, from }: Need, installed: Installed): Pick<Listed, 'spec' | 'tarball'> {
  const declared = declaredFor(from)[name] ?? ''
  if (/^file:.*\.(tgz|tar\.gz|tar)$/.test(declared)) {
    const tarball = declared.slice('file:'.length)
    return { spec: `file:${shippedPathOf(tarball)}`, tarball }
  }
  if (declared.startsWith('file:') || !isInNodeModules(installed.folder)) {
    throw new LintelError(
      'setup',
      `${name} cannot be bundled, and comes from a folder that a deployment will not have. ` +
        'Pack it with "npm pack", and depend on the tarball.',
    )
  }
  // A token in the URL stays behind.
  if (/^(git|https?:|\w[\w-]*\/|bitbucket:)/.test(declared))
    return { spec: declared.replace(/(https?:\/\/)[^/]*@/, '$1') }
  return { spec: installed.name === name ? installed.version : `npm:${installed.name}@${installed.version}` }
}

/** `named` holds the packages that the user wants left out. */
export async function packagesToList(survey: Survey, named: string[]): Promise<Listed[]> {
  if (named.some((name) => IS_LINTEL.test(name))) throw new LintelError('invalid', 'Lintel itself is always bundled.')
  const needs: Need[] = [
    ...named.map((name) => {
      const importer = survey.imports.find((one) => one.name === name)?.importer
      return { name, from: importer ? dirname(importer) : process.cwd(), reason: '--external names it' }
    }),
    ...(await unbundlable(survey, named)),
    ...foundAtRunTime(survey),
  ]
  const listed = new Map<string, Listed>()
  for (const need of needs) {
    const { name, from, reason } = need
    const installed = findInstalled(name, from)
    if (!installed) throw new LintelError('invalid', `--external names ${name}, which is not an installed package.`)
    const { version, peerDependencies, peerDependenciesMeta } = installed
    const earlier = listed.get(name)?.version
    if (earlier !== undefined && earlier !== version) {
      throw new LintelError(
        'setup',
        `${name} cannot be bundled, and is used as both ${earlier} and ${version}. Choose one.`,
      )
    }
    if (listed.has(name)) continue
    listed.set(name, { name, version, reason, ...sourceOf(need, installed) })
    // A peer is shared with the service, as a database's driver is, so there must be one copy of it.
    const declared = declaredFor(from)
    for (const peer of Object.keys({ ...peerDependencies, ...peerDependenciesMeta })) {
      const isUsed = Object.hasOwn(declared, peer) && !/^(@types\/|typescript$|lintel$)/.test(peer)
      if (isUsed && findInstalled(peer, from)) needs.push({ name: peer, from, reason: `it is a peer of ${name}` })
    }
  }
  return [...listed.values()].sort((a, b) => (a.name < b.name ? -1 : 1))
}
