import { readFileSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import type { ImportKind, Plugin } from 'esbuild'
import { LintelError } from '../../store/errors.js'
import { findInstalled, type Installed } from '../built/installed.js'
import { explainFailure, IS_BARE, IS_LINTEL, runEsbuild } from './esbuild.js'
import { type Lookups, lookupsIn } from './lookups.js'
import { isInNodeModules, isWithin } from './places.js'

export interface PackageImport {
  /** As the service names it, which an npm alias makes differ from the package's own name. */
  name: string
  installed: Installed
  specifier: string
  kind: ImportKind
  importer: string
  /** The file that the import leads to. */
  path: string
}

/** The service's own code, which takes in that of linked packages, and what it reaches for. */
export interface Survey {
  modules: Set<string>
  imports: PackageImport[]
  /** For each module that finds something by itself at run time. */
  lookups: Map<string, Lookups>
}

export const packageNameOf = (specifier: string): string => /^(@[^/]*\/)?[^/]*/.exec(specifier)?.[0] ?? specifier

function stopAtPackages(imports: PackageImport[]): Plugin {
  return {
    name: 'stop-at-packages',
    setup(build) {
      build.onResolve({ filter: IS_LINTEL }, () => ({ external: true }))
      build.onResolve({ filter: IS_BARE }, async ({ path: specifier, importer, resolveDir, kind, pluginData }) => {
        if (pluginData || kind === 'entry-point') return undefined
        const name = packageNameOf(specifier)
        const installed = findInstalled(name, dirname(importer))
        if (!installed || !isInNodeModules(installed.folder)) return undefined
        // A path in tsconfig.json, or a module of Node's, may have the same name.
        const { path } = await build.resolve(specifier, { importer, resolveDir, kind, pluginData: true })
        if (!isWithin(installed.folder, resolve(path))) return undefined
        imports.push({ name, installed, specifier, kind, importer, path })
        return { external: true }
      })
    },
  }
}

export async function surveyService(name: string, entry: string): Promise<Survey> {
  const imports: PackageImport[] = []
  const { metafile } = await runEsbuild({ entryPoints: [resolve(entry)], plugins: [stopAtPackages(imports)] }).catch(
    explainFailure,
  )
  if (!metafile.outputs['server.mjs']?.exports.includes('default')) {
    throw new LintelError('setup', `${entry} must export what defineService returns, as its default export.`)
  }
  const modules = Object.keys(metafile.inputs).map((path) => resolve(path))
  const lookups: Survey['lookups'] = new Map()
  for (const path of modules.sort()) {
    if (!/\.[cm]?[jt]sx?$/.test(path) || isWithin(resolve('generated', name), path)) continue
    const found = lookupsIn(path, readFileSync(path, 'utf8'))
    if (found) lookups.set(path, found)
  }
  return { modules: new Set(modules), imports, lookups }
}
