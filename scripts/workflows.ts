// Lints the GitHub workflows that users are given: the kit's example, and the one in a new project.
import { spawnSync } from 'node:child_process'
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { parse } from 'yaml'
import { initProject } from '../src/cli/init/project.js'
import { ROOT } from './lib/cli.js'

const ACTIONLINT = process.env.ACTIONLINT || 'actionlint'
const EXAMPLES = join(ROOT, 'conformance/examples')

const filesIn = (folder: string): string[] => readdirSync(folder).map((name) => join(folder, name))

/** What actionlint cannot know: that a project made by `init` has the scripts and the files that a job names. */
function lackingFor(workflow: string, project: string): string[] {
  const text = JSON.stringify(parse(readFileSync(workflow, 'utf8')))
  const { scripts } = JSON.parse(readFileSync(join(project, 'package.json'), 'utf8'))
  const named = (pattern: RegExp): string[] => [...text.matchAll(pattern)].map(([, name]) => name as string)
  return [
    ...named(/npm run ([\w:-]+)/g).filter((script) => !(script in scripts)),
    ...named(/--(?:contract|overlay) ([\w./-]+)/g).filter((path) => !existsSync(join(project, path))),
  ].map((name) => `${workflow} names ${name}, which a new project lacks.`)
}

const project = mkdtempSync(join(tmpdir(), 'lintel-workflows-'))
try {
  await initProject(project, undefined)
  const all = [...filesIn(EXAMPLES), ...filesIn(join(project, '.github/workflows'))]
  const ofGithub = all.filter((file) => 'jobs' in parse(readFileSync(file, 'utf8')))
  const { status, error } = spawnSync(ACTIONLINT, ofGithub, { stdio: 'inherit' })
  const problems = all.flatMap((file) => lackingFor(file, project))
  if (error) problems.push(`${error.message}. Put actionlint on the PATH, or its path in ACTIONLINT.`)
  for (const problem of problems) console.error(problem)
  if (status === 0 && problems.length === 0) console.log(`ok  ${ofGithub.length} workflows`)
  else process.exitCode = 1
} finally {
  rmSync(project, { recursive: true, force: true })
}
