// Tries both packages as their users get them. The tarballs are of the working tree, and the git URL is of HEAD.
import { mkdirSync, mkdtempSync, readdirSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { ROOT } from '../lib/cli.js'
import { tryKit, tryServer } from './installs.js'
import { Shell } from './shell.js'
import { followTutorial } from './tutorial.js'

const scratch = mkdtempSync(join(tmpdir(), 'lintel-packages-'))
const shells: Shell[] = []

async function step<Result>(name: string, work: (shell: Shell, folder: string) => Promise<Result>): Promise<Result> {
  const folder = join(scratch, name.replace(/\W+/g, '-'))
  mkdirSync(folder)
  const shell = new Shell(folder, { LINTEL: ROOT })
  shells.push(shell)
  const beganAt = performance.now()
  const result = await work(shell, folder)
  console.log(`ok  ${name} (${Math.round((performance.now() - beganAt) / 1000)} s)`)
  return result
}

async function fromTarballs(): Promise<void> {
  // Packing is the tutorial's first step.
  const vendor = await step('the tutorial', async (shell, folder) => {
    await followTutorial(shell)
    return join(folder, 'notes-mcp/vendor')
  })
  const [server = '', kit = ''] = readdirSync(vendor)
    .sort()
    .map((name) => join(vendor, name))
  const served = await step('lintel from its tarball', (shell, folder) => tryServer(shell, folder, server))
  await step('the kit from its tarball', (shell, folder) => tryKit(shell, folder, kit, served))
}

// The shells are in process groups of their own, and end when this process exits.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1))
const repository = `git+${pathToFileURL(ROOT).href.replace(/\/$/, '')}`
const outcomes = await Promise.allSettled([
  fromTarballs(),
  // Not the kit: npm drops a git URL's `::path:` once it has found the commit, and installs the repository's root.
  step('lintel from a git URL', (shell, folder) => tryServer(shell, folder, repository)),
])
await Promise.all(shells.map((shell) => shell.close()))
rmSync(scratch, { recursive: true, force: true })
for (const outcome of outcomes.filter((one) => one.status === 'rejected')) {
  console.error(outcome.reason)
  process.exitCode = 1
}
