import { createRequire } from 'node:module'
import { dirname, resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { createJiti, type Jiti, type JitiOptions, type TransformOptions, type TransformResult } from 'jiti'

type Esbuild = typeof import('esbuild')

/** In characters. On a generated module above this, jiti's Babel takes seconds and hundreds of megabytes. */
const LARGE_MODULE = 100_000

const require = createRequire(import.meta.url)

/** Follows the paths of the nearest tsconfig.json, as a build does. */
function jitiFor(entry: string, options: JitiOptions): Jiti {
  try {
    return createJiti(import.meta.url, { ...options, tsconfigPaths: dirname(resolve(entry)) })
  } catch {
    // A deployment may lack the file that its tsconfig.json extends.
    return createJiti(import.meta.url, options)
  }
}

/** The default export of a project's module, TypeScript as it is. `generated` is the folder of the service's output. */
export async function importTypeScript<Exported>(entry: string, generated: string): Promise<Exported> {
  const babel = createJiti(import.meta.url, { fsCache: false })
  let esbuild: Esbuild | undefined
  function transform(options: TransformOptions): TransformResult {
    const { source, filename = '' } = options
    if (source.length < LARGE_MODULE || dirname(resolve(filename)) !== resolve(generated))
      return { code: babel.transform(options) }
    esbuild ??= require('esbuild') as Esbuild
    const define = { 'import.meta.url': JSON.stringify(pathToFileURL(filename).href) }
    return esbuild.transformSync(source, { loader: 'ts', format: 'cjs', minifyWhitespace: true, define })
  }

  const jiti = jitiFor(entry, {
    // The service gets this very Lintel, not a second copy of it, and gets it in a folder where none is installed.
    virtualModules: {
      lintel: await import('../index.js'),
      'lintel/ajv-runtime': require('../compiler/helpers/ajv-runtime.cjs'),
    },
    // Each call reads the files again, which `serve --watch` depends on.
    moduleCache: false,
    transform,
  })
  try {
    return await jiti.import<Exported>(resolve(entry), { default: true })
  } finally {
    // Its thread and its process would stay for as long as the server.
    await esbuild?.stop()
  }
}
