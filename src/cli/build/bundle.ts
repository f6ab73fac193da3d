import { createRequire } from 'node:module'
import { extname, join, resolve } from 'node:path'
import type { Metafile, Plugin } from 'esbuild'
import type { Definition } from '../../definition/definition.js'
import type { Built, Versions } from '../built/built.js'
import { findInstalled } from '../built/installed.js'
import { keepOnlyClassNames } from './class-names.js'
import { explainFailure, IS_BARE, runEsbuild } from './esbuild.js'
import { importLate, LATE_IMPORT, LATE_IMPORTS_DECLARATION, lateImports } from './late-imports.js'
import { MARK } from './output-folder.js'
import { LINTEL_CODE, pack } from './packed.js'
import { labelOf } from './places.js'
import { sourceLinesOf } from './source-lines.js'
import { packageNameOf, type Survey } from './survey.js'

interface Plan extends Pick<Built, 'packages' | 'files'> {
  name: string
  entry: string
  survey: Survey
  overlaid: Definition | null
  hasUpstreams: boolean
}

const START = 'lintel-start'
const EMBEDDED_DATABASE = ['@electric-sql/pglite', 'fs-native-extensions']

const ownModule = (path: string): string => join(LINTEL_CODE, path + extname(import.meta.url))

function embeddedVersions(): Versions {
  const { dependencies } = createRequire(import.meta.url)('../../../package.json')
  return Object.fromEntries(
    EMBEDDED_DATABASE.map((name) => [name, findInstalled(name, LINTEL_CODE)?.version ?? dependencies[name]]),
  )
}

/** JSON is no code of the package's, so it is bundled whatever becomes of the rest. */
const isJson = (specifier: string): boolean => specifier.endsWith('.json')

/**
 * Starts the program, and waits until a command asks for the service. The service's modules stand after this one and are
 * not imported dynamically: esbuild's wrappers for that never finish a circle of imports that has a top-level await.
 */
function startCode({ name, survey, overlaid, packages, files }: Plan): string {
  const known: Omit<Built, 'lines'> = { service: name, overlaid, packages, files, embedded: embeddedVersions() }
  const imported = survey.imports
    .filter((one) => one.kind === 'import-statement' && packages.includes(one.name) && !isJson(one.specifier))
    .map(({ specifier }) => specifier)
  return `import { startBuilt } from ${JSON.stringify(ownModule('cli/built-main'))}
export const handOver = await startBuilt({ ...JSON.parse(${JSON.stringify(JSON.stringify(known))}), lines: LINTEL_LINES })
${importLate([...new Set(imported)].sort())}`
}

function entryCode({ entry }: Plan): string {
  return `import { handOver } from '${START}'
import service from ${JSON.stringify(resolve(entry))}
handOver(service)`
}

function servicePlugin(plan: Plan): Plugin {
  const { survey, packages } = plan
  return {
    name: 'service',
    setup(build) {
      build.onResolve({ filter: new RegExp(`^${START}$`) }, () => ({ path: 'program', namespace: START }))
      build.onLoad({ filter: /./, namespace: START }, () => ({ contents: startCode(plan), resolveDir: process.cwd() }))
      // The service gets this very Lintel, as it does from `lintel serve`.
      build.onResolve({ filter: /^lintel$/ }, () => ({ path: ownModule('index') }))
      build.onResolve({ filter: /^lintel\/ajv-runtime$/ }, () => ({
        path: join(LINTEL_CODE, 'compiler/helpers/ajv-runtime.cjs'),
      }))
      // Only a spec with upstreams ever imports their code.
      build.onResolve({ filter: /^\.\/upstream\/upstreams\.js$/ }, ({ importer }) =>
        plan.hasUpstreams || importer !== ownModule('runtime/runtime') ? undefined : { external: true },
      )
      build.onResolve({ filter: IS_BARE }, ({ path, importer, kind }) => {
        // Lintel keeps its own copy of a package that the service needs installed.
        const leftOut = survey.modules.has(importer) ? packages : EMBEDDED_DATABASE
        if (!leftOut.includes(packageNameOf(path)) || isJson(path)) return undefined
        return kind === 'import-statement' ? { path, namespace: LATE_IMPORT } : { external: true }
      })
      build.onLoad({ filter: /./, namespace: 'file' }, ({ path }) => {
        const contents = survey.lookups.get(path)?.relocated
        return contents === undefined ? undefined : { contents, loader: 'default' }
      })
    },
  }
}

/** esbuild heads each module with its path from the project, which may lead through the folders of this machine. */
function withLabels(code: string, { inputs }: Metafile): string {
  return code.replace(/^( *\/\/ | *(?:async )?")(.+?)(?=$|"\()/gm, (whole, start: string, path: string) =>
    Object.hasOwn(inputs, path) ? start + labelOf(resolve(path)) : whole,
  )
}

/** The text of server.mjs. */
export async function bundle(plan: Plan): Promise<string> {
  const { outputFiles, metafile } = await runEsbuild({
    stdin: { contents: entryCode(plan), resolveDir: process.cwd(), sourcefile: 'server.mjs' },
    plugins: [lateImports, servicePlugin(plan)],
    inject: [ownModule('cli/built/location')],
    keepNames: true,
    sourcemap: 'external',
    sourcesContent: false,
  }).catch(explainFailure)
  const textOf = (extension: string): string => outputFiles.find(({ path }) => path.endsWith(extension))?.text as string

  const head = [
    `${MARK} from the service ${plan.name}. Start it with: node server.mjs`,
    "import { createRequire as lintelCreateRequire } from 'node:module'",
    'const require = lintelCreateRequire(import.meta.url)',
    LATE_IMPORTS_DECLARATION,
    `const LINTEL_PACKED = ${asciiLiteral(pack(plan.name))}`,
  ]
  const lines = sourceLinesOf(textOf('.mjs'), textOf('.map'), head.length + 1)
  head.push(`const LINTEL_LINES = ${asciiLiteral(JSON.stringify(lines))};`)
  return [...head, withLabels(keepOnlyClassNames(textOf('.mjs')), metafile)].join('\n')
}

/** On one line, whatever it holds: V8 counts U+2028 as a line's end. */
function asciiLiteral(value: unknown): string {
  return JSON.stringify(value).replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
}
