import { beforeAll, describe, expect, test } from 'vitest'
import { REAL_CLIENTS } from '../../test-support/clients.js'
import { notes, notesWith } from '../../test-support/notes.js'
import { useServer } from '../../test-support/server.js'
import { rpc } from '../../test-support/wire.js'
import { toolsList } from './tools-list.js'

const { listing, tools } = notes.definition
const namesOf = (listed) => listed.map(({ name }) => name)
const ALL = namesOf(listing)
const needing = (...scopes) => ALL.filter((name) => tools[name].scopes.every((scope) => scopes.includes(scope)))

/** Each is made anew, as another instance would make it. */
const ask = (toolList, params, scopes = [], changes = {}) =>
  toolsList({ ...notes.definition, toolList, ...changes }).answer(params, true, { scopes })

function pagesOf(toolList, scopes) {
  const pages = [ask(toolList, {}, scopes)]
  while (pages.at(-1).nextCursor) pages.push(ask(toolList, { cursor: pages.at(-1).nextCursor }, scopes))
  return pages
}

test.each([1, 2, 3, ALL.length - 1, ALL.length, ALL.length + 1])('pages of %i hold every tool once', (pageSize) => {
  const pages = pagesOf({ pageSize, show: 'all' })
  expect(pages.flatMap((page) => namesOf(page.tools))).toEqual(ALL)
  expect(pages).toHaveLength(Math.ceil(ALL.length / pageSize))
  expect(pages.at(-1)).not.toHaveProperty('nextCursor')
  for (const page of pages) expect(page).toMatchObject({ ttlMs: 0, cacheScope: 'public' })
})

test.each([
  [[], needing()],
  [['notes:read'], needing('notes:read')],
  [['notes:write'], ALL],
  [['gone'], needing()],
])('with show: allowed, a key with %j sees what it can call', (scopes, expected) => {
  const pages = pagesOf({ pageSize: 2, show: 'allowed' }, scopes)
  expect(pages.flatMap((page) => namesOf(page.tools))).toEqual(expected)
  for (const page of pages) expect(page.cacheScope).toBe('private')
})

describe('a cursor', () => {
  const paged = { pageSize: 2, show: 'all' }
  const cursor = ask(paged, {}).nextCursor
  const at = (position) => cursor.replace(/^\d+/, position)

  test.each(['', 'x', 2, true, {}, [cursor], `${cursor}x`, `${cursor}\n`, at(0), at(-2), at(ALL.length), at('1e1')])(
    'such as %j is refused',
    (bad) => expect(ask(paged, { cursor: bad }).code).toBe('invalid_params'),
  )

  test('is refused once tools have come, gone or moved', () => {
    for (const changed of [listing.slice(1), listing.toReversed(), [...listing, { name: 'new' }]]) {
      expect(ask(paged, { cursor }, [], { listing: changed }).code).toBe('invalid_params')
    }
  })

  test('outlives a deploy that only rewords tools, or changes the size of a page', () => {
    const reworded = listing.map((tool) => ({ ...tool, description: 'New.' }))
    const page = ask({ ...paged, pageSize: 100 }, { cursor }, [], { listing: reworded })
    expect(namesOf(page.tools)).toEqual(ALL.slice(2))
  })

  test("of another key's list is refused", () => {
    const allowed = { pageSize: 2, show: 'allowed' }
    const { nextCursor } = ask(allowed, {}, ['notes:write'])
    expect(ask(allowed, { cursor: nextCursor }, ['notes:read']).code).toBe('invalid_params')
  })
})

describe('a server with a paged list of allowed tools', () => {
  const auth = { ...notes.definition.auth, anonymous: { scopes: ['notes:read'], plan: 'free' } }
  const server = useServer(notesWith({ auth, toolList: { pageSize: 2, show: 'allowed' } }))
  const callers = {}
  beforeAll(async () => {
    callers.writer = await server.caller({ scopes: ['notes:write'] })
    callers.reader = await server.caller({ scopes: ['notes:read'] })
  })

  test.each(REAL_CLIENTS)('is read to its end by $name', async ({ connect }) => {
    for (const [caller, expected] of [
      [callers.writer, ALL],
      [callers.reader, needing('notes:read')],
    ]) {
      const { client, tools } = await connect(server.url, caller.token)
      await client.close()
      expect(namesOf(tools)).toEqual(expected)
    }
  })

  test('gives a legacy client no cache hints, and tells it what to do about a stale cursor', async () => {
    const { json } = await callers.reader.post([rpc('tools/list'), rpc('tools/list', { cursor: '2.old' }, 2)])
    expect(Object.keys(json[0].result)).toEqual(['tools', 'nextCursor'])
    expect(json[1].error).toMatchObject({ code: -32602, message: expect.stringContaining('start it again') })
  })

  test('lists a caller without a key the tools of the anonymous scopes', async () => {
    const names = []
    let cursor = null
    do {
      const { result } = (await server.wire().post(rpc('tools/list', { cursor }))).json
      names.push(...namesOf(result.tools))
      cursor = result.nextCursor
    } while (cursor)
    expect(names).toEqual(needing('notes:read'))
  })

  test('still names the scope that a hidden tool needs', async () => {
    const { code, sentence } = await callers.reader.call('create_note', { title: 'A' })
    expect([code, sentence]).toEqual(['insufficient_scope', expect.stringContaining('notes:write')])
  })
})
