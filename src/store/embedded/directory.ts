import { execFile } from 'node:child_process'
import { closeSync, copyFileSync, existsSync, mkdirSync, openSync, readdirSync } from 'node:fs'
import { mkdir, readdir, rename, rm, writeFile } from 'node:fs/promises'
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

/**
 * Prints the reason alone if it fails. PGlite can spin for ever once Postgres has died, so that ends it at once.
 * It is over before optimising the WebAssembly would pay off.
 */
const INITIALISE = `
  v8.setFlagsFromString('--liftoff-only')
  const stop = (reason) => {
    fs.writeSync(2, reason)
    process.exit(1)
  }
  const onStderr = (line) => /(PANIC|FATAL): /.test(line) && stop(line.replace(/.*?(PANIC|FATAL): +/, ''))
  require(process.argv[1]).PGlite.create({ dataDir: process.argv[2], onStderr })
    .then((database) => database.close())
    .catch((error) => stop(error.message ?? util.inspect(error)))`

const LOG_SEGMENT_BYTES = 16 * 1024 * 1024

/** While it makes a database, PGlite overlooks a short write and gives a failed one only a number. This names both. */
async function assertRoomForLog(draft: string): Promise<void> {
  await mkdir(draft, { recursive: true })
  await writeFile(join(draft, 'room'), Buffer.alloc(LOG_SEGMENT_BYTES))
  await rm(join(draft, 'room'))
}

async function initialise(draft: string): Promise<void> {
  await assertRoomForLog(draft)
  try {
    await promisify(execFile)(process.execPath, ['-e', INITIALISE, require.resolve('@electric-sql/pglite'), draft])
  } catch (error) {
    await assertRoomForLog(draft)
    const { stderr, signal, code } = error as { stderr?: string; signal?: string; code?: unknown }
    throw new Error(stderr?.trim().slice(-300) || `its set-up ended with ${signal ?? code}`)
  }
}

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
    try {
      await initialise(draft)
      await rename(draft, data)
    } finally {
      await rm(draft, { recursive: true, force: true })
    }
  }
  await removeDrafts(directory)
  return data
}

/** A database has a thousand small files, for which Node's own `cp` takes five times as long. */
export function copyFolder(from: string, to: string): void {
  mkdirSync(to, { recursive: true, mode: 0o700 })
  for (const entry of readdirSync(from, { withFileTypes: true })) {
    const copy = entry.isDirectory() ? copyFolder : copyFileSync
    copy(join(from, entry.name), join(to, entry.name))
  }
}

/** Copying an empty database takes a fraction of the time that making one does. `cache` keeps the original. */
export async function copyBlankDatabase(cache: string, directory: string): Promise<void> {
  let unlock = tryLockDirectory(cache)
  while (!unlock) {
    await sleep(100)
    unlock = tryLockDirectory(cache)
  }
  const blank = await ensureDataFolder(cache).finally(unlock)
  copyFolder(blank, join(directory, 'data'))
}
