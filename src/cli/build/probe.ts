import { resolve, sep } from 'node:path'
import { isBuildFailure, runEsbuild } from './esbuild.js'

const OWN_LOCATION = 'lintelOwnLocation'
const ASKS_WHERE_IT_IS = new RegExp(
  `${OWN_LOCATION}|import\\.meta\\.(url|dirname|filename|resolve)|require\\.resolve\\(`,
)

/**
 * Bundles a package's entry points alone, with all that they import. Resolves to why that would not work, if it would
 * not. `named` holds the packages that the user wants left out.
 */
export async function whyUnbundlable(entries: string[], named: string[]): Promise<string | undefined> {
  try {
    const { metafile, outputFiles, warnings } = await runEsbuild({
      stdin: {
        contents: entries.map((path) => `import(${JSON.stringify(path)})`).join('\n'),
        resolveDir: process.cwd(),
      },
      external: ['lintel'],
      loader: { '.node': 'empty', '.wasm': 'empty' },
      // With no comments left, and with these names changed only where they are free, a search finds real uses.
      define: { __dirname: OWN_LOCATION, __filename: OWN_LOCATION },
      minifyWhitespace: true,
      legalComments: 'none',
      logOverride: { 'unsupported-require-call': 'warning', 'unsupported-dynamic-import': 'warning' },
    })
    const inputs = Object.keys(metafile.inputs).map((path) => resolve(path))
    const code = outputFiles[0]?.text ?? ''
    const reached = named.find((name) =>
      inputs.some((path) => path.includes(`${sep}node_modules${sep}${name.replace('/', sep)}${sep}`)),
    )
    if (reached) return `it imports ${reached}`
    if (inputs.some((path) => path.endsWith('.node'))) return 'it has a native addon'
    if (inputs.some((path) => path.endsWith('.wasm'))) return 'it has WebAssembly'
    if (ASKS_WHERE_IT_IS.test(code)) {
      return /\.node["'`]/.test(code) ? 'it has a native addon' : 'it looks for files by its own location'
    }
    if (warnings.some(({ id }) => id.startsWith('unsupported-'))) return 'it loads modules by computed names'
    return undefined
  } catch (error) {
    if (!isBuildFailure(error)) throw error
    return `esbuild cannot bundle it (${error.errors[0]?.text})`
  }
}
