// biome-ignore-all lint/suspicious/noTemplateCurlyInString: a spec reads the environment so
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeEach, describe, expect, test } from 'vitest'
import { parse } from 'yaml'
import { listen, modern, sendJson, withSessions } from '../../../runtime/upstream/mcp/test-support/servers.js'
import { compileDefinition } from '../../compile.js'
import { folderWith } from '../../test-support/project.js'
import { hasFailed, reportAsText } from '../report.js'
import { importMcp } from './import.js'

const upstream = await listen(withSessions({}))
afterAll(() => upstream.close())
beforeEach(() => {
  upstream.seen.length = 0
})

const objectOf = (properties, rest) => ({ type: 'object', properties, ...rest })
const tool = (name, rest) => ({ name, description: 'A tool.', inputSchema: objectOf({}), ...rest })
const TEXT = { type: 'string' }

/** The server lists what `pageAt` gives for a cursor. */
function paging(pageAt) {
  upstream.intercept = ({ method, message }, response) =>
    method === 'tools/list' && sendJson(response, 200, { id: message.id, result: pageAt(message.params.cursor) })
}
const listing = (...tools) => paging(() => ({ tools }))

function newProject() {
  const root = folderWith({})
  const folder = join(root, 'spec/it')
  const read = (file) => readFileSync(join(folder, file), 'utf8')
  return {
    folder,
    read,
    run: ({ url = upstream.url, ...options } = {}) =>
      importMcp(url, { root, service: 'it', headers: {}, environment: {}, ...options }),
    tools: () => parse(read('tools.yaml')).tools,
    edit: (from, to) => writeFileSync(join(folder, 'tools.yaml'), read('tools.yaml').replace(from, to)),
  }
}

async function imported(...tools) {
  listing(...tools)
  const project = newProject()
  const { skipped } = await project.run()
  return { tools: project.tools(), skipped, definition: compileDefinition(project.folder) }
}

test('hints become kinds and scopes, and a missing one means the worst', async () => {
  const { tools } = await imported(
    tool('bare', { description: undefined }),
    tool('look', { title: 'Look', annotations: { readOnlyHint: true, destructiveHint: true, openWorldHint: false } }),
    tool('add', { annotations: { title: 'Add\none', destructiveHint: false, idempotentHint: true } }),
    tool('sly', { annotations: { readOnlyHint: 'false' } }),
  )
  const common = { description: 'A tool.', upstream: 'mcp' }
  const acting = { ...common, kind: 'acting', openWorld: true, scopes: ['write'] }
  expect(tools).toEqual({
    bare: { ...acting, destructive: true, description: 'Calls bare.' },
    look: { ...common, title: 'Look', kind: 'reading', scopes: ['read'] },
    add: { ...acting, title: 'Add one', idempotent: true },
    sly: { ...acting, destructive: true },
  })
  expect(upstream.got('tools/call')).toEqual([])
  expect(upstream.got('DELETE')).toHaveLength(1)
})

test('a name that some client would refuse is changed, and the call keeps the old one', async () => {
  const long = 'x'.repeat(70)
  const names = {
    files_read_2: 'files.read',
    files_read: 'files_read',
    'files-read': 'files-read',
    tool_3d: '3d',
    cafe_menu: 'café / menu',
    tool: '検索',
    proto: '__proto__',
    constructor: 'constructor',
    [long.slice(0, 64)]: long,
    [`${long.slice(0, 62)}_2`]: `${long}y`,
  }
  const { definition } = await imported(...Object.values(names).map((name) => tool(name)))
  expect(Object.entries(definition.tools).map(([ours, rule]) => [ours, rule.upstream.tool])).toEqual(
    Object.entries(names),
  )
})

test('what cannot be served is skipped with its reason', async () => {
  const { tools, skipped } = await imported(
    tool('fine', { execution: { taskSupport: 'optional' } }),
    tool('fine'),
    tool('task', { execution: { taskSupport: 'required' } }),
    tool('widget', { _meta: { ui: { visibility: ['app'] } } }),
    tool('list', { inputSchema: { type: 'array' } }),
    tool(undefined),
  )
  expect(Object.keys(tools)).toEqual(['fine'])
  const reasons = {
    fine: /same name/,
    task: /as a task/,
    widget: /MCP App/,
    list: /not that of an object/,
    '': /no name/,
  }
  expect(skipped).toEqual(
    Object.entries(reasons).map(([path, reason]) => ({
      method: 'tools/call',
      path,
      reason: expect.stringMatching(reason),
    })),
  )
})

test('schemas as SDKs write them compile, with an example', async () => {
  const node = objectOf({ name: TEXT, children: { type: 'array', items: { $ref: '#/$defs/Node' } } })
  const { tools, skipped, definition } = await imported(
    tool('tree', {
      inputSchema: objectOf({ root: { $ref: '#/$defs/Node' } }, { required: ['root'], $defs: { Node: node } }),
    }),
    tool('routed', {
      inputSchema: objectOf({ region: { ...TEXT, 'x-mcp-header': 'Region' }, any: true }, { required: ['region'] }),
    }),
    tool('remote', { inputSchema: objectOf({ a: { $ref: `${upstream.url}/schema.json` } }) }),
    tool('free', { inputSchema: { type: 'object' }, outputSchema: { type: 'array', items: TEXT } }),
    tool('shaped', {
      description: 'Use ${HOME} and {braces}.',
      outputSchema: objectOf({ note: TEXT, n: { type: 'number' } }),
    }),
  )
  expect(skipped).toEqual([])
  expect(tools.routed.example).toEqual({ region: expect.any(String) })
  expect(tools.free).toMatchObject({ input: { type: 'object' } })
  expect(tools.free.output).toBeUndefined()
  expect(definition.tools.shaped.untrusted).toContain('/note')
  expect(definition.listing.at(-1).description).toContain('Use ${HOME} and {braces}.')
  expect(upstream.seen.filter(({ url }) => url !== '/mcp')).toEqual([])
})

test('the kit is given no reason to make the server fetch an address or wait', async () => {
  const data = { ...TEXT, format: 'uri', description: 'URL or data URI', default: 'https://example.com/a' }
  const { tools, definition } = await imported(
    tool('zip', { inputSchema: objectOf({ data }) }),
    tool('crawl', { inputSchema: objectOf({ pages: { type: 'array', items: objectOf({ startUrl: TEXT }) } }) }),
    tool('slow', { inputSchema: objectOf({ duration: { type: 'number', default: 10 }, curl: TEXT }) }),
  )
  expect(tools.zip.example).toEqual({ data: 'data:text/plain,example' })
  expect(tools.slow.example).toEqual({ duration: 1 })
  expect(Object.values(definition.documents.contract.tools).map(({ fuzz }) => fuzz)).toEqual([false, false, undefined])
})

test('a modern server gives its tools and instructions', async () => {
  const server = await listen(modern({ work: {} }, { legacy: 'reject' }))
  const project = newProject()
  await project.run({ url: server.url }).finally(server.close)
  expect(parse(project.read('server.yaml'))).toMatchObject({
    instructions: 'Be brief.',
    upstreams: { mcp: { mcp: '${UPSTREAM_URL}', untrusted: true } },
  })
  expect(Object.keys(project.tools())).toEqual(['work'])
})

describe('pages', () => {
  test('are followed to the end', async () => {
    paging((cursor = '1') => ({
      tools: [tool(`t${cursor}`)],
      nextCursor: cursor === '3' ? '' : `${Number(cursor) + 1}`,
    }))
    expect((await newProject().run()).tools.map(({ name }) => name)).toEqual(['t1', 't2', 't3'])
  })

  test.each([
    [() => ({ tools: [], nextCursor: 'again' }), 'has no end'],
    [(cursor = '') => ({ tools: Array(4000).fill({}), nextCursor: `${cursor}x` }), 'over 10000 tools'],
  ])('that go on for ever are an error', async (pageAt, message) => {
    paging(pageAt)
    await expect(newProject().run()).rejects.toThrow(message)
  })
})

describe('a second import', () => {
  test('finds drift without writing, and then brings in what the author has not edited', async () => {
    const project = newProject()
    listing(tool('a', { description: 'First.' }), tool('b', { description: 'Second.' }), tool('c'), tool('d'))
    await project.run()
    project.edit('Second.', 'Mine.')
    expect(hasFailed(await project.run({ check: true }))).toBe(false)

    const before = project.read('tools.yaml')
    const changed = [tool('a', { description: 'New.' }), tool('b', { description: 'Newer.' })]
    listing(...changed, tool('c', { inputSchema: objectOf({ q: TEXT }) }), tool('e'))
    const checked = await project.run({ check: true })
    expect([hasFailed(checked), checked.drift]).toEqual([
      true,
      { added: ['e'], changed: ['a', 'b', 'c'], removed: ['d'] },
    ])
    expect(project.read('tools.yaml')).toBe(before)

    await project.run()
    expect(project.tools()).toMatchObject({
      a: { description: 'New.' },
      b: { description: 'Mine.' },
      c: { input: objectOf({ q: TEXT }) },
    })
    expect(hasFailed(await project.run({ check: true }))).toBe(false)
  })

  test('adds what --only names, by their name or ours, and a check keeps to that', async () => {
    const project = newProject()
    const only = (...names) => ({ selection: { only: names, tags: [] } })
    listing(tool('a.one'), tool('a.two'), tool('three'), tool('four'))
    await expect(project.run(only('thre'))).rejects.toThrow('Did you mean three?')
    await project.run(only('a.one', 'a_two'))
    await project.run(only('three'))
    expect(Object.keys(project.tools())).toEqual(['a_one', 'a_two', 'three'])
    expect(hasFailed(await project.run({ check: true }))).toBe(false)
  })
})

describe('headers', () => {
  const headers = { Authorization: 'Bearer ${TOKEN}', 'X-Token': '{credential}' }
  const environment = { TOKEN: 'the-secret-token', MINE: 'my-own-token' }
  const lastSent = (server = upstream) => server.got('tools/list').at(-1).headers

  test('are filled for the listing, and written as they were given', async () => {
    listing(tool('a'))
    const project = newProject()
    await project.run({ headers, environment, as: ['credential=${MINE}'] })
    expect(lastSent()).toMatchObject({ authorization: 'Bearer the-secret-token', 'x-token': 'my-own-token' })
    expect(parse(project.read('server.yaml')).upstreams.mcp.headers).toEqual(headers)
    expect(readdirSync(project.folder).map(project.read).join()).not.toMatch(/secret-token|own-token/)
  })

  test('that name the caller are left out, with a word on how to send them', async () => {
    listing(tool('a'))
    expect(reportAsText(await newProject().run({ headers, environment }))).toContain("--as 'credential=VALUE'")
    expect(lastSent()['x-token']).toBeUndefined()
    upstream.intercept = (_, response) => sendJson(response, 401, {})
    await expect(newProject().run({ headers, environment })).rejects.toThrow(/401.* X-Token.*--as 'credential=VALUE'/)
  })

  test('of the spec go to its own server again, and to no other', async () => {
    listing(tool('a'))
    const project = newProject()
    await project.run({ headers, environment })
    for (const options of [
      { check: true, environment },
      { environment: { ...environment, UPSTREAM_URL: upstream.url } },
    ]) {
      upstream.seen.length = 0
      await project.run(options)
      expect(lastSent().authorization).toBe('Bearer the-secret-token')
    }
    const other = await listen(modern({ work: {} }))
    await project
      .run({ url: other.url, environment: { ...environment, UPSTREAM_URL: upstream.url } })
      .finally(other.close)
    expect(lastSent(other).authorization).toBeUndefined()
  })
})

test.each([
  [{ url: 'localhost:3001/mcp' }, undefined, 'must be the URL'],
  [{ headers: { A: '${UNSET}' } }, undefined, 'The header A needs UNSET'],
  [{ as: ['token=x'] }, undefined, '--as must be NAME=VALUE'],
  [{}, (_, response) => response.destroy(), 'cannot be reached (ECONNRESET)'],
  [{}, (_, response) => sendJson(response, 401, {}), 'Give its credential with --header'],
  [{}, (_, response) => sendJson(response, 404, {}), 'Streamable HTTP endpoint'],
  [{}, (_, response) => response.end('<html>'), 'Streamable HTTP endpoint'],
])('a mistake (%j) is told, and nothing is written', async (options, intercept, message) => {
  upstream.intercept = intercept
  const project = newProject()
  await expect(project.run(options)).rejects.toThrow(message)
  expect(() => readdirSync(project.folder)).toThrow('ENOENT')
})
