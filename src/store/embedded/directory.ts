import { execFile } from 'node:child_process'
import { closeSync, existsSync, mkdirSync, openSync } from 'node:fs'
import { cp, readdir, rename, rm } from 'node:fs/promises'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { promisify } from 'node:util'

const require = createRequire(import.meta.url)

/**
 * Two processes on one PGlite directory silently lose data. This lock is the operating system's, so it ends with its
 * process and cannot go stale while that is busy. Returns the function that releases it, or undefined if it is taken.
 */
export function tryLockDirectory(directory: string): (() => void) | undefined {
  const { tryLock } = require('fs-native-extensions') as { tryLock(descriptor: number): boolean }
  mkdirSync(directory, { recursive: true, mode: 0o700 })
  const descriptor = openSync(join(directory, 'lock'), 'a')
  if (tryLock(descriptor)) return () => closeSync(descriptor)
  closeSync(descriptor)
  return undefined
}

const INITIALISE = 'require(process.argv[1]).PGlite.create(process.argv[2]).then((database) => database.close())'

/** A killed first start leaves its draft. One that is still being written may resist, and goes at the next start. */
async function removeDrafts(directory: string): Promise<void> {
  const drafts = (await readdir(directory)).filter((name) => /^draft-\d+$/.test(name))
  await Promise.allSettled(drafts.map((name) => rm(join(directory, name), { recursive: true, force: true })))
}

/**
 * Returns the data folder of a locked directory, made if need be. A half-made one never opens, so it is made aside
 * and renamed; a child process does it, which takes the 700 MB that it needs with it.
 */
export async function ensureDataFolder(directory: string): Promise<string> {
  const data = join(directory, 'data')
  if (!existsSync(data)) {
    // A killed parent's child may still be writing to its own draft.
    const draft = join(directory, `draft-${process.pid}`)
    await rm(draft, { recursive: true, force: true })
    await promisify(execFile)(process.execPath, ['-e', INITIALISE, require.resolve('@electric-sql/pglite'), draft])
    await rename(draft, data)
  }
  await removeDrafts(directory)
  return data
}

/** Copying an empty database takes a fraction of the time that making one does. `cache` keeps the original. */
export async function copyBlankDatabase(cache: string, directory: string): Promise<void> {
  let unlock = tryLockDirectory(cache)
  while (!unlock) {
    await sleep(100)
    unlock = tryLockDirectory(cache)
  }
  const blank = await ensureDataFolder(cache).finally(unlock)
  await cp(blank, join(directory, 'data'), { recursive: true })
}
