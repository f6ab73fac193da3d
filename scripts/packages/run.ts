// Tries both packages as their users get them. The tarballs are of the working tree, and the git URLs are of HEAD.
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { ROOT } from '../lib/cli.js'
import { assertPackaged, KIT, tryKit, tryServer } from './installs.js'
import { Shell } from './shell.js'
import { followTutorial } from './tutorial.js'

const scratch = mkdtempSync(join(tmpdir(), 'lintel-packages-'))
const shells: Shell[] = []

async function step<Result>(name: string, work: (shell: Shell, folder: string) => Promise<Result>): Promise<Result> {
  const folder = join(scratch, name.replace(/\W+/g, '-'))
  mkdirSync(folder)
  const shell = new Shell(folder, { LINTEL: resolve(ROOT) })
  shells.push(shell)
  const beganAt = performance.now()
  const result = await work(shell, folder)
  console.log(`ok  ${name} (${Math.round((performance.now() - beganAt) / 1000)} s)`)
  return result
}

/** The tutorial packs both packages, installs the tarballs, and uses them. */
async function fromTarballs(shell: Shell, folder: string): Promise<void> {
  await followTutorial(shell)
  for (const name of ['lintel', KIT]) assertPackaged(join(folder, 'notes-mcp'), name)
}

// The shells are in process groups of their own, and end when this process exits.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1))
const repository = `git+${pathToFileURL(ROOT).href.replace(/\/$/, '')}`
const served = step('lintel from a git URL', (shell, folder) => tryServer(shell, folder, repository))
const outcomes = await Promise.allSettled([
  step('the tutorial, from the tarballs', fromTarballs),
  served,
  step('the kit from a git URL', (shell, folder) => tryKit(shell, folder, served)),
])
await Promise.all(shells.map((shell) => shell.close()))
rmSync(scratch, { recursive: true, force: true })
for (const outcome of outcomes.filter((one) => one.status === 'rejected')) {
  console.error(outcome.reason)
  process.exitCode = 1
}
