// Tries both packages as their users get them. The tarballs are of the working tree, and the git URLs are of HEAD.
import { mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { ROOT } from '../lib/cli.js'
import { assertPackaged, KIT, tryKit, tryServer } from './installs.js'
import { followPage } from './pages.js'
import { Shell } from './shell.js'
import { checkOut, type OpenShell, playStaging } from './staging.js'

const scratch = mkdtempSync(join(tmpdir(), 'lintel-packages-'))
const shells: Shell[] = []
let staged: Promise<PromiseSettledResult<void>[]> | undefined

const openShell: OpenShell = (folder, env) => {
  const shell = new Shell(folder, env)
  shells.push(shell)
  return shell
}

async function step<Result>(name: string, work: (shell: Shell, folder: string) => Promise<Result>): Promise<Result> {
  const folder = join(scratch, name.replace(/\W+/g, '-'))
  mkdirSync(folder)
  const shell = openShell(folder, { LINTEL: resolve(ROOT) })
  const beganAt = performance.now()
  const result = await work(shell, folder)
  console.log(`ok  ${name} (${Math.round((performance.now() - beganAt) / 1000)} s)`)
  return result
}

async function fromOpenApi(shell: Shell, folder: string, installedIn: string): Promise<void> {
  symlinkSync(join(installedIn, 'node_modules'), join(folder, 'node_modules'))
  await followPage('from-openapi.md', shell)
}

/** The tutorial packs both packages, installs the tarballs, and uses them. A copy of its new project goes to staging. */
async function fromTarballs(shell: Shell, folder: string): Promise<void> {
  const project = join(folder, 'notes-mcp')
  await followPage('tutorial.md', shell, () => {
    const main = checkOut(project, join(scratch, 'main'))
    staged = Promise.allSettled([
      step('staging, by the workflow', (_, own) => playStaging(main, own, openShell)),
      step('the page for an OpenAPI file', (terminal, own) => fromOpenApi(terminal, own, project)),
    ])
  })
  for (const name of ['lintel', KIT]) assertPackaged(project, name)
}

// The shells are in process groups of their own, and end when this process exits.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1))
const repository = `git+${pathToFileURL(ROOT).href.replace(/\/$/, '')}`
const served = step('lintel from a git URL', (shell, folder) => tryServer(shell, folder, repository))
const outcomes: PromiseSettledResult<unknown>[] = await Promise.allSettled([
  step('the tutorial, from the tarballs', fromTarballs),
  served,
  step('the kit from a git URL', (shell, folder) => tryKit(shell, folder, served)),
])
outcomes.push(...((await staged) ?? []))
await Promise.all(shells.map((shell) => shell.close()))
rmSync(scratch, { recursive: true, force: true })
for (const outcome of outcomes.filter((one) => one.status === 'rejected')) {
  console.error(outcome.reason)
  process.exitCode = 1
}
