import { execFile } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { stringify } from 'yaml'
import { ROOT, serve } from '../../scripts/lib/cli.js'
import { generate } from '../compiler/generate.js'
import { folderWith } from '../compiler/test-support/project.js'
import { assertHandlersFit } from '../runtime/tools.js'
import { createAgent } from '../server/agent.js'
import { createTestDatabase, POSTGRES } from '../test-support/database.js'
import { buildService } from './build/build.js'
import { entryOf } from './entry.js'
import { loadService } from './project.js'

const tool = (maxLength) => ({
  description: 'Says who asks.',
  kind: 'reading',
  upstream: 'api',
  request: 'GET /whoami',
  input: { properties: { word: { type: 'string', maxLength } } },
  output: { properties: { org: { type: 'string' }, user: { type: 'string' } } },
  untrusted: false,
  example: {},
})
const spec = (tools) =>
  stringify({
    lintel: 1,
    name: 'front',
    // biome-ignore lint/suspicious/noTemplateCurlyInString: the spec's own syntax
    upstreams: { api: { url: '${UPSTREAM_URL}', headers: { 'X-Org': '{account.externalId}', 'X-User': '{user}' } } },
    tools,
  })

async function inFolder(folder, work) {
  const before = process.cwd()
  process.chdir(folder)
  try {
    return await work()
  } finally {
    process.chdir(before)
  }
}

const api = createServer(({ headers }, response) => {
  response.setHeader('content-type', 'application/json')
  response.end(JSON.stringify({ org: headers['x-org'], user: headers['x-user'] }))
})
const root = realpathSync(mkdtempSync(join(tmpdir(), 'lintel-spec-alone-')))
const writeSpec = (maxLength) => writeFileSync(join(root, 'spec/front/spec.yaml'), spec({ whoami: tool(maxLength) }))
let database = null
let env = null

beforeAll(async () => {
  await once(api.listen(0, '127.0.0.1'), 'listening')
  database = await createTestDatabase('front')
  env = { ...database.env, UPSTREAM_URL: `http://127.0.0.1:${api.address().port}` }
  mkdirSync(join(root, 'spec/front'), { recursive: true })
})
afterAll(async () => {
  api.close().closeAllConnections()
  await database.remove()
  rmSync(root, { recursive: true, force: true })
})

test.skipIf(POSTGRES)(
  'a folder with only a spec serves it as it now is, to a demo key that names a caller',
  async () => {
    writeSpec(9)
    await generate(root, 'front')
    writeSpec(3)
    const server = await serve([], { cwd: root, env })
    onTestFinished(() => server.stop())
    const agent = createAgent(fetch, { url: server.url, name: 'demo', token: server.demoKey })
    expect(await agent.call('whoami', { word: 'abc' })).toEqual({ org: 'demo', user: 'demo' })
    await expect(agent.call('whoami', { word: 'abcd' })).rejects.toThrow(/at most 3/)
  },
)

test('a build generates first, and its file takes commands', async () => {
  writeSpec(3)
  rmSync(join(root, 'generated'), { recursive: true, force: true })
  const { server } = await inFolder(root, () => buildService('front', {}))
  symlinkSync(join(ROOT, 'node_modules'), join(root, 'dist/front/node_modules'), 'junction')
  const args = ['--liftoff-only', server, 'accounts', 'create', 'ann', '--json']
  const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: root, env })
  expect([JSON.parse(stdout).name, existsSync(join(root, 'src'))]).toEqual(['ann', false])
})

test.each([
  ['a tool has no upstream', { ping: { description: 'Answer.', kind: 'reading' } }, {}],
  ['its code has another name', { whoami: tool(3) }, { 'src/services/front/index.js': '' }],
])('the handlers are asked for when %s', async (_case, tools, files) => {
  const folder = folderWith({ 'spec/front/spec.yaml': spec(tools), ...files })
  await generate(folder, 'front')
  await expect(inFolder(folder, () => entryOf('front'))).rejects.toThrow('src/services/front/index.ts is missing')
})

test('a reload asks for no handler of an upstream tool, paid or free, and refuses one that would never run', async () => {
  const buy = { ...tool(3), kind: 'acting', paid: { exampleCost: 1 } }
  const folder = folderWith({ 'spec/front/spec.yaml': spec({ whoami: tool(3), buy }) })
  await generate(folder, 'front')
  const service = await inFolder(folder, () => loadService('front'))
  expect(() => assertHandlersFit(service)).not.toThrow()
  expect(() => assertHandlersFit({ ...service, handlers: { tools: { whoami() {} } } })).toThrow('would never run')
})
