import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest'
import { stringify } from 'yaml'
import { lintel, ROOT } from '../../../scripts/lib/cli.js'
import { generate } from '../../compiler/generate.js'
import { folderWith, specWith } from '../../compiler/test-support/project.js'
import { createAgent } from '../../server/agent.js'
import { createTestDatabase, POSTGRES } from '../../test-support/database.js'
import { buildService } from './build.js'

// That a built project passes the kit, with no node_modules above it, is proved by `npm run test:packages`.

const ENTRY = 'src/services/shop/index.ts'
const installed = (name, files, manifest = {}) =>
  Object.fromEntries(
    Object.entries({ 'package.json': JSON.stringify({ name, version: '1.2.3', ...manifest }), ...files }).map(
      ([path, text]) => [`node_modules/${name}/${path}`, text],
    ),
  )

const HANDLERS = `import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { LintelError } from 'lintel'
import plain from 'plain'
import viaReader, { setting } from 'uses-reader'
import { aliased } from '@shared/aliased.js'
import { defineService } from '../../../generated/shop/service.js'
import legacy from './legacy.cjs'
import prices from './prices.json'

const greeting = await Promise.resolve(process.env.GREETING)
const require = createRequire(import.meta.url)
const read = (path: string | URL): string => readFileSync(path, 'utf8')

function fail(): never {
  throw new LintelError('invalid', 'on purpose')
}

export default defineService({
  tools: {
    broken: () => fail(),
    ping: () => ({
      all: [
        ...[greeting, plain, viaReader(), setting, aliased, legacy, prices.tea],
        read(new URL('./a note.txt', import.meta.url)),
        read(join(import.meta.dirname, 'pages', ['en', 'txt'].join('.'))),
        read(require.resolve(\`icons-\${'small'}/icon.txt\`)),
      ],
    }),
  },
})
`
const TOOL = { description: 'Answer.', kind: 'reading', output: { properties: { all: { type: 'array' } } } }
const PROJECT = {
  'package.json': JSON.stringify({ type: 'module', dependencies: { 'icons-small': '^1', unused: '^1', driver: '^1' } }),
  'tsconfig.json': JSON.stringify({ compilerOptions: { paths: { '@shared/*': ['./src/shared/*'] } } }),
  '.env': 'GREETING=secret-of-the-build',
  'spec/shop/spec.yaml': stringify(specWith({ tools: { ping: TOOL, broken: structuredClone(TOOL) } })),
  [ENTRY]: HANDLERS,
  'src/shared/aliased.ts': "import './slow.js'\nimport './circle.js'\nexport const aliased: string = 'aliased'",
  'src/shared/slow.ts': 'export const slow = await 1',
  'src/shared/circle.ts': "import './aliased.js'",
  'src/services/shop/legacy.cjs': "module.exports = require('fs').readFileSync(__dirname + '/old.txt', 'utf8')",
  'src/services/shop/old.txt': 'old',
  'src/services/shop/prices.json': '{ "tea": 3 }',
  'src/services/shop/a note.txt': 'note',
  'src/services/shop/unread.txt': 'unread',
  'src/services/shop/pages/en.txt': 'page',
  'src/services/shop/pages/.env': 'TOKEN=secret-of-the-build',
  'src/services/shop/pages/account.json': '"-----BEGIN PRIVATE KEY-----secret-of-the-build"',
  'src/services/shop/migrations/1_first.sql': '\uFEFF-- Größe\u2028\r\ncreate sequence tickets;\r\n',
  ...installed('plain', { 'index.js': "// Not __dirname.\nmodule.exports = require('path').basename('/a/plain')" }),
  ...installed(
    'uses-reader',
    { 'index.js': "module.exports = Object.assign(() => require('reader'), { setting: process.env.GREETING })" },
    { peerDependenciesMeta: { driver: { optional: true } } },
  ),
  ...installed('reader', {
    'index.js': "module.exports = require('fs').readFileSync(__dirname + '/a', 'utf8')",
    a: 'own',
  }),
  ...installed('icons-small', { 'icon.txt': 'icon' }),
  ...installed('driver', {}),
  ...installed('unused', {}),
}

const scratch = mkdtempSync(join(tmpdir(), 'lintel-build-'))
const project = join(scratch, 'my project')
const read = (...path) => readFileSync(join(...path), 'utf8')
afterAll(() => rmSync(scratch, { recursive: true, force: true }))

function write(root, files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true })
    writeFileSync(join(root, path), text)
  }
}

async function buildIn(root, options = {}) {
  const before = process.cwd()
  process.chdir(root)
  return buildService('shop', options).finally(() => process.chdir(before))
}

/** A copy of the project with these files changed. */
function variant(files) {
  const root = folderWith({})
  cpSync(project, root, { recursive: true, filter: (path) => !path.endsWith('dist') })
  write(root, files)
  return root
}

const run = (args, options) =>
  new Promise((resolve) => {
    execFile(process.execPath, ['--liftoff-only', ...args], options, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stdout, stderr }),
    )
  })

async function start(server, { cwd, env }) {
  const child = spawn(process.execPath, ['--liftoff-only', server, '--json'], { cwd, env: { ...env, PORT: '0' } })
  const exited = once(child, 'exit')
  const printed = { text: '' }
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (text) => {
      printed.text += text
    })
  }
  const stop = () => {
    child.kill()
    return exited
  }
  onTestFinished(stop)
  await vi.waitFor(() => expect(printed.text).toMatch(/\{"service".*\n/), 30_000)
  return { url: JSON.parse(/\{"service".*/.exec(printed.text)[0]).url, printed, stop }
}

async function databaseFor(service) {
  const database = await createTestDatabase(service)
  onTestFinished(database.remove)
  return { PATH: process.env.PATH, ...database.env }
}

let built = null
beforeAll(async () => {
  write(project, PROJECT)
  symlinkSync(ROOT, join(project, 'node_modules/lintel'))
  await generate(project, 'shop')
  built = await buildIn(project)
})

test('lists the packages that cannot be bundled, and copies the files that the service reads', () => {
  expect(built.packages.map(({ name, reason }) => `${name}: ${reason}`)).toEqual([
    'driver: it is a peer of uses-reader',
    'icons-small: the service finds it at run time',
    'uses-reader: it looks for files by its own location',
  ])
  const { dependencies } = JSON.parse(read(project, 'dist/shop/package.json'))
  expect(dependencies).toEqual({ driver: '1.2.3', 'icons-small': '1.2.3', 'uses-reader': '1.2.3' })
  expect(built.files).toEqual(
    ['a note.txt', 'old.txt', 'pages/en.txt'].map((path) => `dist/shop/files/src/services/shop/${path}`),
  )
  expect(built.warnings).toEqual([expect.stringContaining('pages/.env is'), expect.stringContaining('account.json is')])
})

test('writes no secret and no path of this machine, and the same bytes wherever the project is', async () => {
  const code = read(project, built.server)
  for (const text of ['secret-of-the-build', scratch, ROOT.slice(1)]) expect(code.includes(text), text).toBe(false)
  const deeper = join(folderWith({}), 'some/where/else')
  cpSync(variant({}), deeper, { recursive: true })
  await buildIn(deeper)
  expect(read(deeper, built.server) === code).toBe(true)
})

test('leaves out the code for upstreams, which this service has none of', () => {
  expect(read(project, built.server).includes('RequestWriter')).toBe(false)
})

test('runs from any folder, takes commands, follows lintel, and names the source in its log', async () => {
  const deployed = folderWith({ 'elsewhere/.env': 'GREETING=hello' })
  cpSync(join(project, 'dist/shop'), deployed, { recursive: true })
  const server = join(deployed, 'server.mjs')
  const place = { cwd: join(deployed, 'elsewhere'), env: await databaseFor('shop') }
  const lacking = await run([server], { ...place, env: {} })
  expect([lacking.status, lacking.stderr]).toEqual([1, expect.stringMatching(/^DATABASE_URL is not set.*npm install/s)])

  const embedded = POSTGRES ? [] : ['@electric-sql', 'fs-native-extensions']
  mkdirSync(join(deployed, 'node_modules'))
  for (const name of embedded) symlinkSync(join(ROOT, 'node_modules', name), join(deployed, 'node_modules', name))
  expect((await run([server, 'migrate'], place)).stderr).toMatch(/^Not installed: driver.*Run "npm install"/)
  for (const name of ['driver', 'icons-small', 'uses-reader', 'reader']) {
    cpSync(join(project, 'node_modules', name), join(deployed, 'node_modules', name), { recursive: true })
  }
  const account = await lintel(['accounts', 'create', 'acme'], { cwd: project, env: place.env })
  expect(account.status, account.stderr).toBe(0)

  const { url, printed, stop } = await start(server, place)
  const { token } = JSON.parse((await run([server, 'keys', 'create', '--account', 'acme', '--json'], place)).stdout)
  const agent = createAgent(fetch, { url, name: 'acme', token })
  expect((await agent.call('ping', {})).all).toEqual([
    'hello',
    'plain',
    'own',
    'hello',
    'aliased',
    'old',
    3,
    'note',
    'page',
    'icon',
  ])
  for (const path of ['/docs', '/.well-known/oauth-authorization-server']) {
    expect((await fetch(new URL(path, url))).status, path).toBe(200)
  }
  await agent.attempt('broken', {})
  expect(await stop()).toEqual([0, null])
  const line = HANDLERS.split('\n').findIndex((text) => text.includes('on purpose')) + 1
  expect(printed.text).toContain(`at fail (${ENTRY}:${line})`)
})

test.each(readdirSync(join(ROOT, 'src/services')))('the %s service builds and starts', async (name) => {
  const out = folderWith({})
  const { status, stderr } = await lintel(['build', '--service', name, '--out', out])
  expect(status, stderr).toBe(0)
  symlinkSync(join(ROOT, 'node_modules'), join(out, 'node_modules'))
  const { url } = await start(join(out, 'server.mjs'), { cwd: out, env: await databaseFor(name) })
  expect((await fetch(new URL('/ready', url))).status).toBe(200)
})

test('a second build replaces its own output, and keeps all else in the folder', async () => {
  const root = variant({ 'src/services/shop/legacy.cjs': "module.exports = 'new'" })
  const out = join(root, 'out')
  cpSync(join(project, 'dist/shop'), out, { recursive: true })
  const manifest = JSON.parse(read(out, 'package.json'))
  manifest.dependencies.mine = '1.0.0'
  write(out, { 'package.json': JSON.stringify(manifest), '.env': 'mine', 'files/mine.txt': 'mine' })
  await buildIn(root, { out, external: ['plain'], include: ['src/services/shop/unread.txt'] })

  expect([read(out, '.env'), read(out, 'files/mine.txt')]).toEqual(['mine', 'mine'])
  expect(JSON.parse(read(out, 'package.json')).dependencies).toMatchObject({ mine: '1.0.0', plain: '1.2.3' })
  expect(readdirSync(join(out, 'files/src/services/shop'))).toEqual(['a note.txt', 'pages', 'unread.txt'])
})

describe('writes nothing', () => {
  test.each([
    ['for a syntax error', { [ENTRY]: '\nconst = 1' }, {}, /index\.ts:2:7: Expected identifier/],
    ['for a missing import', { [ENTRY]: "export { default } from 'absent'" }, {}, /index\.ts:1:25: .*"absent"/],
    ['with no default export', { [ENTRY]: 'export const a = 1' }, {}, /must export what defineService returns/],
    ['from stale output', { 'generated/shop/validators.js': '' }, {}, /older than spec\/shop.*lintel generate/],
    ["over the project's package.json", {}, { out: '.' }, /did not write package\.json/],
    ["over someone's server.mjs", { 'out/server.mjs': '' }, { out: 'out' }, /did not write out\/server\.mjs/],
    ['over a file', {}, { out: 'tsconfig.json' }, /is a file/],
    ['for a package that is not installed', {}, { external: ['absent'] }, /absent, which is not an installed/],
    ['for a file that is not there', {}, { include: ['absent'] }, /absent cannot be included/],
  ])('%s', async (_case, files, options, message) => {
    const root = variant(files)
    const before = readdirSync(root)
    await expect(buildIn(root, options)).rejects.toThrow(message)
    expect(readdirSync(root)).toEqual(before)
  })
})
