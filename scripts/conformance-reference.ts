// Imports the official reference server with no edit, serves it through Lintel, and runs the kit on that with --strict.
// Arguments go to the kit. The server has no environment and cannot open a connection: see servers/stdio/everything.mjs.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { lintel, ROOT } from './lib/cli.js'
import { installPinned } from './lib/pinned.js'
import { leaveNothingRunning } from './stacks/processes.js'
import { SERVERS, withServer } from './stacks/server.js'

const SERVICE = ['--service', 'reference']

function emptyProject(): string {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'lintel-reference-')))
  process.once('exit', () => rmSync(root, { recursive: true, force: true }))
  writeFileSync(join(root, 'package.json'), '{ "type": "module" }')
  mkdirSync(join(root, 'node_modules'))
  symlinkSync(ROOT, join(root, 'node_modules/lintel'), 'junction')
  return root
}

async function run(args: string[], cwd: string): Promise<void> {
  const { status, stdout, stderr } = await lintel([...args, ...SERVICE], { cwd })
  console.log(stdout + stderr)
  if (status !== 0) throw new Error(`lintel ${args.join(' ')} ended with status ${status}.`)
}

async function prove(project: string, url: string): Promise<number> {
  // The kit calls an open-world tool only when it is named. The import gave the one here a data: URL and fuzz: false.
  const { tools } = JSON.parse(readFileSync(join(project, 'generated/reference/contract.json'), 'utf8'))
  const options = ['--project', project, '--window', '1s', '--writes', Object.keys(tools).join()]
  const args = ['--import', 'tsx', 'scripts/conformance.ts', ...SERVICE, ...options]
  const env = { ...process.env, UPSTREAM_URL: url }
  const child = spawn(process.execPath, [...args, ...process.argv.slice(2)], { cwd: ROOT, env, stdio: 'inherit' })
  const [status] = await once(child, 'exit')
  return status ?? 1
}

leaveNothingRunning()
installPinned(SERVERS)
await withServer({ name: 'reference' }, async ({ url }) => {
  const project = emptyProject()
  await run(['import', 'mcp', url], project)
  await run(['generate'], project)
  process.exitCode = await prove(project, url)
})
