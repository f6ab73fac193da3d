// A bundle's import statements run before any of its code. Those of installed packages must wait until .env is read and
// the command is known, so each becomes a module that hands on what was imported later.
import type { Plugin } from 'esbuild'

export const LATE_IMPORT = 'lintel-installed'
const MEMBERS = 'lintel-members'

export const LATE_IMPORTS_DECLARATION = 'const LINTEL_INSTALLED = {}'

/** Code that must have run before the first of those modules does. */
export function importLate(specifiers: string[]): string {
  return `for (const name of ${JSON.stringify(specifiers)}) LINTEL_INSTALLED[name] = await import(name)`
}

export const lateImports: Plugin = {
  name: 'late-imports',
  setup(build) {
    build.onLoad({ filter: /./, namespace: LATE_IMPORT }, ({ path }) => {
      const module = `LINTEL_INSTALLED[${JSON.stringify(path)}]`
      // A CommonJS package has members that Node does not find as named exports, and `lintel serve` does.
      const members = [module, `${module}.default`].map((object) => `export * from ${JSON.stringify(object)}`)
      return { contents: [...members, `export default ${module}.default`].join('\n') }
    })
    build.onResolve({ filter: /./, namespace: LATE_IMPORT }, ({ path }) => ({ path, namespace: MEMBERS }))
    build.onLoad({ filter: /./, namespace: MEMBERS }, ({ path }) => ({ contents: `module.exports = ${path}` }))
  },
}
