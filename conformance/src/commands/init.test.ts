import { readFileSync } from 'node:fs'
import { describe, test } from 'vitest'
import { parse } from 'yaml'
import { inFolder, kit } from '../test-support/harness.js'
import { KEYS, notesContract } from '../test-support/notes-contract.js'
import { startNotesServer } from '../test-support/notes-server.js'
import { bookmarkTools, ENV, startStranger } from '../test-support/stranger-server.js'

/** Drafts both files, and runs them as they are. */
function draftAndRun(url, env, args = []) {
  return inFolder({}, async (path) => {
    const init = () => kit(['init', url, '--dir', path('.'), ...args], { env })
    const drafted = await init()
    if (drafted.exitCode !== 0) throw new Error(drafted.err)
    const [text, target] = ['contract.yaml', 'target.yaml'].map((name) => readFileSync(path(name), 'utf8'))
    const run = await kit(['run', path('target.yaml')], { env })
    return { text, contract: parse(text), target: parse(target), run, again: await init() }
  })
}

describe.concurrent('init', () => {
  test('guesses resources, marks each guess, and with leave learns where an id stands', async ({ expect }) => {
    const { tools, saved } = bookmarkTools()
    tools.getBookmark.description = 'One\ntools: <b>two</b> # three'
    const server = await startStranger({ tools })
    const { text, contract, run, again } = await draftAndRun(server.url, ENV, ['--allow-writes'])
    await server.close()
    expect(contract).toMatchObject({
      name: 'stranger',
      auth: { uniform: false },
      resources: {
        bookmark: { source: { tool: 'addBookmark', match: '\\bbookmark #([\\w-]+)' }, remove: 'deleteBookmark' },
      },
      tools: { getBookmark: { kind: 'reading', ids: { '/id': 'bookmark' } }, deleteBookmark: { destructive: true } },
    })
    const guessed = text.split('\n').filter((line) => /^ +(source|read|remove|ids|destructive|kind: acting)/.test(line))
    expect(guessed.filter((line) => !line.includes('# a guess'))).toEqual([])
    expect(run).toMatchObject({ exitCode: 0, err: expect.stringContaining('pass  isolation.foreign-id:getBookmark') })
    expect([saved.size, server.state.sessions.size]).toEqual([0, 0])
    expect(again).toMatchObject({ exitCode: 2, err: expect.stringContaining('exists') })
  })

  test.for([
    ['none', { keyOf: null }, {}],
    [{ header: 'X-API-Key' }, { keyOf: ({ headers }) => headers['x-api-key'] }, ENV],
    [undefined, { isOpen: (body) => body?.method !== 'tools/call' }, ENV],
  ])('drafts auth: %j, and writes nothing unasked', async ([auth, behaviour, env], { expect }) => {
    const server = await startStranger(behaviour)
    const { target, contract, run } = await draftAndRun(server.url, env)
    await server.close()
    expect([target.auth, contract.resources.bookmark.source]).toEqual([auth, { tool: 'addBookmark' }])
    expect(run.out).toMatch(/^Passed: \d+ passed, 0 failed, 0 warnings/m)
    expect(server.state.calls.filter(({ name }) => /^(add|delete)/.test(name))).toEqual([])
  })

  test.for([
    ['key', ({ headers }) => headers.authorization],
    ['ip', () => 'everybody'],
  ])('drafts the limit of RateLimit-Policy with per: %s', async ([per, holderOf], { expect }) => {
    const counts = new Map()
    const before = (request, response) => {
      const used = counts.set(holderOf(request), (counts.get(holderOf(request)) ?? 0) + 1).get(holderOf(request))
      response
        .setHeader('ratelimit-policy', '5000;w=3600')
        .setHeader('ratelimit', `limit=5000, remaining=${5000 - used}`)
    }
    const server = await startStranger({ before })
    const { contract, run } = await draftAndRun(server.url, ENV)
    await server.close()
    expect(Object.values(contract.limits)).toEqual([
      { counts: 'requests', per, max: 5000, window: '3600s', refusal: 'http' },
    ])
    expect(run.exitCode).toBe(0)
  })

  test('drafts files that find a leak without writing, and change nothing that was there', async ({ expect }) => {
    const { tools, saved } = bookmarkTools({ leaks: true })
    tools.addBookmark.run({ title: 'Precious' }, ENV.MCP_KEY)
    const { getBookmark, listBookmarks } = tools
    const pinBookmark = { ...tools.deleteBookmark, annotations: { destructiveHint: false } }
    const [whole, withoutMaker] = [
      await startStranger({ tools }),
      await startStranger({ tools: { getBookmark, listBookmarks, pinBookmark } }),
    ]
    const runs = [await draftAndRun(whole.url, ENV), await draftAndRun(withoutMaker.url, ENV, ['--allow-writes'])]
    await Promise.all([whole.close(), withoutMaker.close()])
    for (const { run } of runs)
      expect(run.out).toMatch(
        /FAIL +isolation.foreign-id:getBookmark.*\n(?: +(?:Rule|Sent|Expected) .*\n)+ +Received a leak/,
      )
    expect([...saved.keys()]).toEqual([1])
  })

  test('drafts files that run on a server of 2024-11-05', async ({ expect }) => {
    const server = await startNotesServer(notesContract({ protocols: ['2024-11-05'] }), { fault: 'has-no-contract' })
    const { contract, run } = await draftAndRun(server.urls[0], { MCP_KEY: Object.keys(KEYS)[0] })
    await server.close()
    expect([contract.protocols, run.exitCode], run.out).toEqual([['2024-11-05'], 0])
  })

  test('copies the contract of a server that publishes one', async ({ expect }) => {
    const server = await startNotesServer(notesContract())
    const { contract, run } = await draftAndRun(server.urls[0], { MCP_KEY: Object.keys(KEYS)[0] })
    await server.close()
    expect([contract, run.exitCode]).toEqual([notesContract(), 0])
  })
})
