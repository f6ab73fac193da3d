import { mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { ROOT } from '../../scripts/lib/cli.js'

const chores: (() => void)[] = []

function cleanUp(): void {
  for (const chore of chores.reverse()) {
    try {
      chore()
    } catch (error) {
      console.error(error)
    }
  }
}

/** Runs when the process ends, however it does, latest first: no server or frozen database outlives a run. */
export function atExit(chore: () => void): void {
  if (chores.push(chore) > 1) return
  process.on('exit', cleanUp)
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(130))
}

/** Inside the repository, so that code put there finds node_modules. */
export function scratchFolder(): string {
  mkdirSync(join(ROOT, '.lintel'), { recursive: true })
  const folder = mkdtempSync(join(ROOT, '.lintel', 'bench-'))
  atExit(() => rmSync(folder, { recursive: true, force: true }))
  return folder
}
