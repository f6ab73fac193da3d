import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { basename, relative, resolve } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { watch } from 'chokidar'

/** One save, or a checkout, is several events. */
const QUIET_MS = 80

/** Tests, and what editors leave beside a file: hidden files, backups, and Vim's and JetBrains' drafts. */
const IRRELEVANT = /^[.#]|~$|^4913$|\.tmp$|___jb_\w+___$|\.test\.\w+$|^node_modules$/

/** Returns the function that waits until files have changed, since it last returned, and names them. */
export async function watchFiles(given: string[]): Promise<() => Promise<string[]>> {
  const paths = given.map((path) => resolve(path))
  const watcher = watch(paths, {
    ignoreInitial: true,
    ignored: (path) => !paths.includes(resolve(path)) && IRRELEVANT.test(basename(path)),
  })
  const changed = new Set<string>()
  const added = new Set<string>()
  let lastEventAt = 0
  let wake = (): void => {}
  watcher.on('all', (event, path) => {
    if (event.endsWith('Dir')) return
    const file = relative('.', path)
    if (event === 'add' && !changed.has(file)) added.add(file)
    changed.add(file)
    lastEventAt = performance.now()
    wake()
  })
  await once(watcher, 'ready')
  watcher.on('error', (error) => console.error(`Some changes may be missed: ${(error as Error).message}`))

  return async function nextChanges(): Promise<string[]> {
    if (changed.size === 0) {
      await new Promise<void>((resolve) => {
        wake = resolve
      })
    }
    while (performance.now() - lastEventAt < QUIET_MS) await sleep(QUIET_MS)
    // A file that came and went was an editor's draft.
    const files = [...changed].filter((file) => !added.has(file) || existsSync(file)).sort()
    changed.clear()
    added.clear()
    return files.length > 0 ? files : nextChanges()
  }
}
