import { cpSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest'
import { stringify } from 'yaml'
import { lintel } from '../../scripts/lib/cli.js'
import { createAgent } from '../server/agent.js'
import { createTestDatabase } from '../test-support/database.js'
import { scratchProject, startWatching } from './test-support/watching.js'

const SPEC = 'spec/demo/spec.yaml'
const HANDLERS = 'src/services/demo/index.ts'
const MIGRATIONS = 'src/services/demo/migrations'

const greet = (maxLength = 5) => ({
  description: 'Greets.',
  kind: 'reading',
  input: { properties: { name: { type: 'string', maxLength } } },
})
const spec = (tools = {}) =>
  stringify({
    lintel: 1,
    name: 'demo-mcp',
    limits: { calls: { counts: 'calls', per: 'key', max: 100000, window: '1m' } },
    tools: {
      greet: greet(),
      add_row: { description: 'Adds a row.', kind: 'acting' },
      read_row: { description: 'Reads a row.', kind: 'reading' },
      ...tools,
    },
  })
const handlers = (greeting, prelude = '') => `
import { defineService } from '../../../generated/demo/service.js'
${prelude}
export default defineService({
  tools: {
    greet: () => ${greeting},
    add_row: async (_input, { sql }) => Object.keys((await sql\`insert into rows default values returning *\`)[0]).join(),
    read_row: async (_input, { sql }) => Object.keys((await sql\`select * from rows\`)[0]).join(),
  },
})`
const FILES = {
  [SPEC]: spec(),
  [HANDLERS]: handlers("'hello'"),
  [`${MIGRATIONS}/1_rows.sql`]: "create table rows (id serial, account_id uuid); select lintel.own('rows');",
  'overlay.yaml': 'limits: { calls: { max: 50000 } }',
}

describe('serve --watch', () => {
  let project: ReturnType<typeof scratchProject>
  let database: Awaited<ReturnType<typeof createTestDatabase>>
  let server: ReturnType<typeof startWatching>
  let agent: ReturnType<typeof createAgent>
  let url: string

  const said = async (tool, input = {}) => (await agent.call(tool, input))[0].text
  /** As editors save: a draft beside the file, renamed over it. */
  function save(files) {
    for (const [name, text] of Object.entries(files)) {
      const path = join(project.root, name)
      mkdirSync(dirname(path), { recursive: true })
      writeFileSync(`${path}.tmp`, text)
      renameSync(`${path}.tmp`, path)
    }
  }
  async function reloads(files) {
    save(files)
    await server.next((event) => event.reloaded && Object.keys(files).some((name) => event.changed.includes(name)))
  }
  async function fails(files) {
    save(files)
    return (await server.next((event) => event.reloaded === false && event.changed.includes(Object.keys(files)[0])))
      .error
  }

  beforeAll(async () => {
    project = scratchProject({ ...FILES, [SPEC]: 'lintel: 1\ntools: [' })
    database = await createTestDatabase('demo')
    server = startWatching(project.root, database.env, ['--overlay', 'overlay.yaml'])
  })
  afterAll(async () => {
    await server.stop()
    await database.remove()
    project.remove()
  })

  it('shows a mistake at the start, and serves once it is mended', async () => {
    expect((await server.next((event) => event.error)).error).toContain('spec/demo/spec.yaml:2')
    save({ [SPEC]: spec() })
    const started = await server.next((event) => event.url)
    url = started.url
    const token = started.demoKey ?? (await newKey())
    agent = createAgent(fetch, { url, name: 'demo', token })
    expect(await said('greet')).toBe('hello')
  })

  async function newKey() {
    const place = { cwd: project.root, env: database.env }
    await lintel(['accounts', 'create', 'ann'], place)
    return JSON.parse((await lintel(['keys', 'create', '--account', 'ann', '--json'], place)).stdout).token
  }

  it('follows one atomic save of the handlers after another', async () => {
    for (const greeting of ['one', 'two']) {
      await reloads({ [HANDLERS]: handlers(`'${greeting}'`) })
      expect(await said('greet')).toBe(greeting)
    }
  })

  it('reads again the JavaScript and JSON that handlers import, however deep', async () => {
    const imports = "import { word } from '../../lib/outer.js'\nimport data from './data.json'"
    await reloads({
      'src/lib/outer.js': "export { word } from './inner.js'",
      'src/lib/inner.js': "export const word = 'a'",
      'src/services/demo/data.json': '{ "word": "b" }',
      [HANDLERS]: handlers('word + data.word', imports),
    })
    await expect.poll(() => said('greet'), { timeout: 20_000 }).toBe('ab')
    await reloads({ 'src/lib/inner.js': "export const word = 'c'", 'src/services/demo/data.json': '{ "word": "d" }' })
    await expect.poll(() => said('greet'), { timeout: 20_000 }).toBe('cd')
    await reloads({ [HANDLERS]: FILES[HANDLERS] })
  })

  it('regenerates, and validates by the new spec', async () => {
    expect((await agent.attempt('greet', { name: 'Barbara' })).error.code).toBe('invalid_arguments')
    await reloads({ [SPEC]: spec({ greet: greet(17) }) })
    expect(await said('greet', { name: 'Barbara' })).toBe('hello')
    expect(readFileSync(join(project.root, 'generated/demo/listing.ts'), 'utf8')).toContain('17')
  })

  it('shows a warning and serves on, beside a file of the author in the output', async () => {
    const mine = 'generated/demo/mine.txt'
    await reloads({ [mine]: 'Mine.', [SPEC]: `instructions: Read #1 first.\n${spec({ greet: greet(17) })}` })
    const { warnings } = await server.next((event) => event.warnings)
    expect(warnings).toMatchObject([{ file: SPEC, line: 1, code: 'cut-text' }])
    expect(await said('greet')).toBe('hello')
    expect(readFileSync(join(project.root, mine), 'utf8')).toBe('Mine.')
  })

  it('follows the overlay', async () => {
    for (const max of [777, 88888]) {
      await reloads({ 'overlay.yaml': `limits: { calls: { max: ${max} } }` })
      const contract = await (await fetch(new URL('/.well-known/lintel-contract.json', url))).json()
      expect(contract.limits.calls.max).toBe(max)
    }
  })

  it.each([
    ['a spec error', SPEC, spec({ greet: { ...greet(), scopes: ['nope'] } }), /spec\.yaml:\d+:\d+ .*"nope"/],
    ['a missing handler', SPEC, spec({ wave: greet() }), /wave has no handler/],
    ['a syntax error', HANDLERS, handlers("'unclosed"), /index\.ts:\d+/],
    ['a module that throws', HANDLERS, handlers("'x'", "throw new Error('at import')"), /at import\n.*index\.ts:3/],
    ['a bad overlay', 'overlay.yaml', 'limits: { calls: { max: many } }', /overlay\.yaml:1/],
    ['an edited migration', `${MIGRATIONS}/1_rows.sql`, 'select 1', /has changed since it was applied/],
  ])('shows %s and keeps the last good version', async (_mistake, file, text, message) => {
    expect(await fails({ [file]: text })).toMatch(message)
    expect(await said('greet')).toBe('hello')
    await reloads({ [file]: FILES[file] })
  })

  it('applies a new migration once it has statements that work, and queries see the new column', async () => {
    const file = `${MIGRATIONS}/2_colour.sql`
    expect([await said('add_row'), await said('read_row')]).toEqual(['id,account_id', 'id,account_id'])
    await reloads({ [file]: '-- To be written.\n' })
    expect(await fails({ [file]: 'alter table rows add colour txet' })).toMatch(/2_colour\.sql:1: .*txet/)
    expect(await said('read_row')).toBe('id,account_id')
    await reloads({ [file]: 'alter table rows add colour text' })
    expect([await said('add_row'), await said('read_row')]).toEqual(['id,account_id,colour', 'id,account_id,colour'])
  })

  it('makes requests wait during a reload, and fails none', async () => {
    let isReloading = true
    const answers = []
    const callers = Array.from({ length: 3 }, async () => {
      while (isReloading) answers.push(await said('greet'))
    })
    const slowImport = 'console.log(\'{"importing":true}\')\nawait new Promise((done) => setTimeout(done, 500))'
    save({ [HANDLERS]: handlers("'new'", slowImport) })
    await server.next((event) => event.importing)
    expect(await said('greet')).toBe('new')
    isReloading = false
    await Promise.all(callers)
    expect(new Set([...answers, 'hello'])).toEqual(new Set(['hello', 'new']))
  })

  it('goes on watching a folder that a checkout removes and makes again', async () => {
    const folder = join(project.root, 'spec/demo')
    cpSync(folder, join(project.root, 'kept'), { recursive: true })
    rmSync(folder, { recursive: true })
    await server.next((event) => event.reloaded === false && event.changed.includes(SPEC))
    renameSync(join(project.root, 'kept'), folder)
    await server.next((event) => event.reloaded)
    await reloads({ [SPEC]: spec({ greet: greet(1) }) })
    expect((await agent.attempt('greet', { name: 'Al' })).ok).toBe(false)
  })

  it('still takes commands, ends a second watcher on its port, and stops on a signal', async () => {
    const place = { cwd: project.root, env: { ...database.env, PORT: new URL(url).port } }
    expect((await lintel(['accounts', 'create', 'after-reloads'], place)).status).toBe(0)
    expect(await lintel(['serve', '--watch'], place)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('it is in use'),
    })
    expect(await server.stop()).toBe(0)
  })
})

it('refuses to serve output that is missing or older than its spec, and names the command', async () => {
  const { root, remove } = scratchProject(FILES)
  onTestFinished(remove)
  const place = { cwd: root, env: { PORT: '0', DATABASE_URL: '' } }
  expect((await lintel(['serve'], place)).stderr).toBe('generated/demo is missing. Run "lintel generate".\n')
  await lintel(['generate'], place)
  writeFileSync(join(root, SPEC), spec({ greet: greet(6) }))
  expect(await lintel(['serve'], place)).toMatchObject({
    status: 1,
    stderr: 'generated/demo is older than spec/demo. Run "lintel generate", then start again.\n',
  })
})
