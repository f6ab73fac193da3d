import { cpSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { assertSucceeded, type Build, runCli } from '../faults/builds.js'
import type { Project } from '../faults/projects.js'
import { scratchFolder } from '../lib/cleanup.js'
import { PROJECT } from '../lib/seed.js'

const SPEC = fileURLToPath(new URL('notes.yaml', import.meta.url))

/** It has the benchmark's table, which it never reads, so that accounts are seeded in the same way. */
export async function upstreamProject({ cli }: Build): Promise<Project> {
  const folder = scratchFolder()
  cpSync(SPEC, join(folder, 'spec/upstream/notes.yaml'))
  cpSync(join(PROJECT, 'src/services/bench/migrations'), join(folder, 'src/services/upstream/migrations'), {
    recursive: true,
  })
  assertSucceeded(await runCli({ cli, folder }, ['generate']))
  return { cli, folder }
}
