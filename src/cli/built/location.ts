import { createRequire } from 'node:module'
import { dirname } from 'node:path'
import { fileURLToPath } from 'node:url'

interface Location {
  url: string
  filename: string
  dirname: string
  resolve(specifier: string): string
  require: NodeJS.Require
}

/** What a bundled module gets for `import.meta` and `__dirname`: its place among the files beside server.mjs. */
export function lintelLocationOf(encodedPath: string): Location {
  const url = new URL(encodedPath, import.meta.url).href
  const filename = fileURLToPath(url)
  return {
    url,
    filename,
    dirname: dirname(filename),
    resolve: (specifier) => (specifier.startsWith('.') ? new URL(specifier, url).href : import.meta.resolve(specifier)),
    require: createRequire(url),
  }
}
