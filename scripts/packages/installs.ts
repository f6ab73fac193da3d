import assert from 'node:assert/strict'
import { createHash } from 'node:crypto'
import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { shellQuoted } from '../../src/cli/shell.js'
import { createAgent } from '../../src/server/agent.js'
import { ROOT } from '../lib/cli.js'
import { assertKitIsWhole, SHIPPED } from './kit-contents.js'
import type { Shell } from './shell.js'

export interface Served {
  url: string
  demoKey: string
}

export const KIT = 'lintel-conformance'
const OWN_PROJECT = fileURLToPath(new URL('test-support', import.meta.url))
const ONLY_FOR_SERVICES = ['sharp', 'pdf-lib', '@takumi-rs', '@fontsource', '@fontsource-variable']
/** Without skipLibCheck, so that the package's declarations are checked too. */
const TYPE_CHECK = 'npx tsc --noEmit --strict --module nodenext --target es2023 --types node src/types.ts'

/** What an installed package holds, whichever way it came. */
export function assertPackaged(folder: string, name: string): void {
  const files = readdirSync(join(folder, 'node_modules', name), { recursive: true, encoding: 'utf8' })
  assert.ok(files.includes('LICENSE'), `${name} has no licence`)
  const unwanted = /^(dist\/services|spec\/[^.]+)$|test-support|\.test\.js$/
  assert.deepEqual(
    files.filter((file) => unwanted.test(file)),
    [],
  )
  if (name === KIT) assertKitIsWhole(join(folder, 'node_modules', name))
}

async function install(shell: Shell, folder: string, name: string, spec: string): Promise<string[]> {
  await shell.run(`echo '{ "type": "module" }' > package.json && npm install ${spec}`)
  assertPackaged(folder, name)
  return readdirSync(join(folder, 'node_modules'))
}

/** Installs `lintel` in an empty folder, and leaves it serving a spec of that folder's own. */
export async function tryServer(shell: Shell, folder: string, spec: string): Promise<Served> {
  const packages = await install(shell, folder, 'lintel', shellQuoted(spec))
  assert.deepEqual(
    packages.filter((name) => ONLY_FOR_SERVICES.includes(name)),
    [],
  )
  cpSync(OWN_PROJECT, folder, { recursive: true })
  await shell.run(`npx lintel generate && ${TYPE_CHECK}`)
  await shell.run('PORT=0 LINTEL_LOG_LEVEL=error npx lintel serve --json &')

  const served: Served = JSON.parse((await shell.waitFor(/\{"service".*\}/))[0])
  const agent = createAgent(fetch, { url: served.url, name: 'demo', token: served.demoKey })
  assert.deepEqual(await agent.call('add', { a: 2, b: 3 }), { sum: 5 })
  assert.equal((await agent.attempt('add', { a: 2, b: 3, for: 'nobody' })).error?.code, 'invalid_arguments')
  for (const path of ['/docs', '/.well-known/lintel-contract.json']) {
    assert.equal((await fetch(new URL(path, served.url))).status, 200, path)
  }
  return served
}

/** Installs the kit alone in an empty folder, with the line that its manual gives, and runs it as a third party would. */
export async function tryKit(shell: Shell, folder: string, server: Promise<Served>): Promise<void> {
  const manual = readFileSync(join(ROOT, 'docs/compatibility.md'), 'utf8')
  const spec = /^npm install (--save-dev "git\+file:.*)$/m.exec(manual)?.[1]
  assert.ok(spec, 'The manual has no line that installs the kit from git.')
  const packages = await install(shell, folder, KIT, spec)
  assert.ok(!packages.includes('lintel'), 'the kit brought the server package with it')

  const { url, demoKey } = await server
  const printed = await shell.run(`
    export MCP_KEY=${shellQuoted(demoKey)}
    npx lintel-conformance run ${url} --html report.html
    npx lintel-conformance init ${url}
    npx lintel-conformance run target.yaml --only protocol.handshake`)
  assert.match(printed, /^Passed: [1-9]\d* passed.*^Partial run: [1-9]\d* passed/ms)
  assert.ok(existsSync(join(folder, 'report.html')))

  // This server is another service, so the kit must find the named contract and fail it.
  const [name = ''] = SHIPPED
  await shell.run(`! npx lintel-conformance run ${url} --contract ${name} --only tools.listed --json report.json`)
  const { contract, exitCode } = JSON.parse(readFileSync(join(folder, 'report.json'), 'utf8'))
  const original = readFileSync(join(ROOT, 'generated', name, 'contract.json'))
  assert.deepEqual([contract.sha256, exitCode], [createHash('sha256').update(original).digest('hex'), 1])
}
