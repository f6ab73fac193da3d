// The new project as one file, deployed as its Dockerfile does it. No Docker engine is needed, and none is used.
import assert from 'node:assert/strict'
import { existsSync, mkdirSync, readFileSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import postgres from 'postgres'
import { ancestorsOf } from '../../src/cli/built/installed.js'
import { shellQuoted } from '../../src/cli/shell.js'
import { ROOT } from '../lib/cli.js'
import type { Shell } from './shell.js'

const MOST_BYTES = 10_000_000

/** Commands for a shell in the deployed folder. */
export interface Image {
  entrypoint: string
  healthCheck: string
}

function commandIn(dockerfile: string, instruction: string): string {
  const words = new RegExp(`${instruction} (\\[.*\\])$`, 'm').exec(dockerfile)?.[1]
  assert.ok(words, `The Dockerfile's ${instruction} is missing, or goes through a shell.`)
  return JSON.parse(words).map(shellQuoted).join(' ')
}

/** Builds a project's service, and moves server.mjs alone to a folder that has no node_modules above it. */
export async function deployBuilt(shell: Shell, project: string, options: string, folder: string): Promise<Image> {
  const printed = await shell.run(`(cd ${project} && npm run -s build -- ${options} --json)`)
  const { server, packages, files, warnings } = JSON.parse(printed)
  assert.deepEqual([packages, files, warnings], [[], [], []])
  const code = readFileSync(join(project, server))
  assert.ok(code.length < MOST_BYTES, `server.mjs has ${code.length} bytes`)
  for (const path of [ROOT, join(project, '..')]) assert.ok(!code.includes(path), `server.mjs holds the path ${path}`)

  mkdirSync(folder)
  assert.deepEqual(
    ancestorsOf(folder).filter((above) => existsSync(join(above, 'node_modules'))),
    [],
  )
  renameSync(join(project, server), join(folder, 'server.mjs'))
  const dockerfile = readFileSync(join(project, 'Dockerfile'), 'utf8')
  return { entrypoint: commandIn(dockerfile, 'ENTRYPOINT'), healthCheck: commandIn(dockerfile, 'CMD') }
}

/** After the built file and `lintel serve` have both used a database. Other SQL would have got a schema of its own. */
export async function assertOneRelease(databaseUrl: string): Promise<void> {
  const sql = postgres(databaseUrl)
  const schemas = await sql`select from pg_namespace where nspname ~ '^lintel_[0-9a-f]{12}$'`.finally(() => sql.end())
  assert.equal(schemas.length, 1)
}
