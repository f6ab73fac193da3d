import { cpSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { parse, stringify } from 'yaml'
import { scratchFolder } from '../lib/cleanup.js'
import { PROJECT } from '../lib/seed.js'
import { assertSucceeded, type Build, runCli } from './builds.js'

/** A throwaway project, and the Lintel that generated it. */
export interface Project extends Build {
  folder: string
  overlay?: string
}

export const OVERLAY = fileURLToPath(new URL('overlay.yaml', import.meta.url))
const SERVICE = fileURLToPath(new URL('service', import.meta.url))
const LIMITS_SERVICE = fileURLToPath(new URL('limits/service', import.meta.url))

/** Written at run time, because what it imports exists only then. */
const entryOf = (name: string): string => `import { defineService } from '../../../generated/${name}/service.js'
import { tools } from './tools.js'

export default defineService({ tools })
`

async function generated(project: Project): Promise<Project> {
  assertSucceeded(await runCli(project, ['generate']))
  return project
}

/** The benchmark's service. Its overlay has limits that a short load reaches. */
export function benchProject({ cli }: Build, additions: { limits?: object; http?: object } = {}): Promise<Project> {
  const folder = scratchFolder()
  for (const path of ['spec', 'src']) cpSync(join(PROJECT, path), join(folder, path), { recursive: true })
  const file = join(folder, 'spec/bench/bench.yaml')
  const spec = parse(readFileSync(file, 'utf8'))
  writeFileSync(file, stringify({ ...spec, ...additions, limits: { ...spec.limits, ...additions.limits } }))
  return generated({ cli, folder, overlay: OVERLAY })
}

/** Such a service has the benchmark's table, so accounts are seeded and books are read in the same way. */
function serviceProject({ cli }: Build, name: string, source: string): Project {
  const folder = scratchFolder()
  const code = join(folder, 'src/services', name)
  cpSync(join(source, `${name}.yaml`), join(folder, 'spec', name, `${name}.yaml`))
  cpSync(join(PROJECT, 'src/services/bench/migrations'), join(code, 'migrations'), { recursive: true })
  cpSync(join(source, 'tools.ts'), join(code, 'tools.ts'))
  writeFileSync(join(code, 'index.ts'), entryOf(name))
  return { cli, folder }
}

/** The service in `service/`, which the released commit can serve too. */
export function faultsProject(build: Build, toolTimeout: string): Promise<Project> {
  const project = serviceProject(build, 'faults', SERVICE)
  writeFileSync(join(project.folder, 'spec/faults/timeout.yaml'), `toolTimeout: ${toolTimeout}\n`)
  return generated(project)
}

/** The service in `limits/service/`. */
export function limitsProject(build: Build): Promise<Project> {
  return generated(serviceProject(build, 'limits', LIMITS_SERVICE))
}
