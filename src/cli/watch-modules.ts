import { createRequire, register } from 'node:module'
import { sep } from 'node:path'
import { pathToFileURL } from 'node:url'

/**
 * jiti reads TypeScript afresh, but leaves JavaScript (the generated validators too) and JSON to Node, which keeps
 * them. Returns the function after which the project's own files are read again. Packages stay as they are.
 */
export function trackModules(root: string): () => void {
  const version = new Int32Array(new SharedArrayBuffer(4))
  register('./watch-resolver.js', import.meta.url, { data: { root: pathToFileURL(root + sep).href, version } })
  const { cache } = createRequire(import.meta.url)
  return () => {
    Atomics.add(version, 0, 1)
    for (const path of Object.keys(cache)) {
      if (path.startsWith(root + sep) && !path.slice(root.length).includes('node_modules')) delete cache[path]
    }
  }
}
