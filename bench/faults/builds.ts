import { execFile } from 'node:child_process'
import { appendFileSync, cpSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { promisify } from 'node:util'
import { type Finished, ROOT } from '../../scripts/lib/cli.js'
import { unpackCommit } from '../../scripts/lib/commits.js'
import { scratchFolder } from '../lib/cleanup.js'
import { cleanEnvironment } from '../lib/server-process.js'

/** A compiled Lintel. Run from source, a server's memory would include a TypeScript loader. */
export interface Build {
  cli: string
}

const CLI = 'dist/cli/main.js'
const run = promisify(execFile)

export const CHECKOUT: Build = { cli: join(ROOT, CLI) }

export async function buildCheckout(): Promise<Build> {
  await run(process.execPath, ['scripts/build.mjs'], { cwd: ROOT })
  return CHECKOUT
}

/** It uses this checkout's dependencies, where its own build script would install others. */
export async function buildCommit(commit: string): Promise<Build> {
  const root = scratchFolder()
  unpackCommit(commit, ['package.json', 'tsconfig.json', 'tsconfig.build.json', 'src', 'spec'], root)
  const tsc = join(ROOT, 'node_modules/typescript/bin/tsc')
  await run(process.execPath, [tsc, '-p', 'tsconfig.build.json', '--noCheck', '--declaration', 'false'], { cwd: root })
  cpSync(join(root, 'src'), join(root, 'dist'), { recursive: true, filter: (path) => !path.endsWith('.ts') })
  return { cli: join(root, CLI) }
}

/** The same Lintel with one more migration, which only adds a table, and with functions under another name. */
export function successorOf({ cli }: Build): Build {
  const root = scratchFolder()
  for (const path of ['package.json', 'dist', 'spec']) {
    cpSync(join(dirname(cli), '../..', path), join(root, path), { recursive: true })
  }
  writeFileSync(join(root, 'dist/store/migrations/9999_addition.sql'), 'create table lintel.addition (id integer);\n')
  appendFileSync(join(root, 'dist/store/functions/basics.sql'), '-- Any edit changes their hash.\n')
  return { cli: join(root, CLI) }
}

export function runCli({ cli, folder }: Build & { folder: string }, args: string[], env = {}): Promise<Finished> {
  return new Promise((resolve) => {
    const place = { cwd: folder, env: { ...cleanEnvironment(), ...env } }
    const child = execFile(process.execPath, [cli, ...args], place, (_error, stdout, stderr) =>
      resolve({ status: child.exitCode, stdout, stderr }),
    )
  })
}

/** Gives what the command printed. */
export function assertSucceeded({ status, stdout, stderr }: Finished): string {
  if (status !== 0) throw new Error(`lintel ended with status ${status}: ${stdout}${stderr}`)
  return stdout
}
