import { describe, expect, test, vi } from 'vitest'
import { inFrontOf, says } from './test-support/front.js'
import { modern, sendJson, withoutSessions, withSessions } from './test-support/servers.js'

const WHICH = { work: { run: (_input, { sessionId }) => says(sessionId ?? 'none') } }
const soon = (condition) => vi.waitUntil(condition, { interval: 2 })
const endedAt = (upstream) => upstream.got('DELETE').map(({ headers }) => headers['mcp-session-id'])

function gate() {
  let open = null
  const opened = new Promise((resolve) => {
    open = resolve
  })
  return { open, opened }
}

test('accounts, users and callers whose headers differ each have a session of their own', async () => {
  const headers = { 'X-Token': '{credential}', 'X-Request': '{requestId}' }
  const { call, upstream } = await inFrontOf(withSessions(WHICH), { headers })
  const callers = [{}, { account: 'bob' }, { user: 'eve' }, { credential: 'other' }]
  const round = async () => {
    const calls = callers.map((caller, index) =>
      call('read', {}, { credential: 'one', requestId: `r${index}`, ...caller }),
    )
    return (await Promise.all(calls)).map(({ said }) => said)
  }
  const sessions = await round()
  expect(new Set(sessions).size).toBe(callers.length)
  expect(await round()).toEqual(sessions)

  expect((await call('read', {}, { credential: 'one', requestId: 'later' })).said).toBe(sessions[0])
  expect(upstream.got('tools/call').at(-1).headers).toMatchObject({ 'x-token': 'one', 'x-request': 'later' })
})

test('a caller who lacks a value for a header causes no request', async () => {
  const { call, upstream } = await inFrontOf(withSessions(WHICH), { headers: { 'X-Org': '{account.externalId}' } })
  expect((await call('read')).code).toBe('missing_identity')
  expect(upstream.seen).toEqual([])
})

test('first calls share one handshake, which goes on when the caller who began it leaves', async () => {
  const { call, upstream } = await inFrontOf(withSessions(WHICH))
  const { open, opened } = gate()
  upstream.intercept = ({ method }) => method === 'initialize' && opened
  const first = new AbortController()
  const calls = [call('act', {}, { signal: first.signal }), call('act'), call('act')]
  await soon(() => upstream.got('initialize').length)
  first.abort()
  open(false)
  const [left, ...others] = await Promise.all(calls)
  expect(left.mayHaveHappened).toBe(false)
  expect(others.map(({ said }) => said)).toEqual([expect.any(String), others[0].said])
  expect(upstream.got('initialize')).toHaveLength(1)
  expect(upstream.got('tools/call')).toHaveLength(2)
})

describe('a session is ended', () => {
  test('when it has been idle, and the next call opens another', async () => {
    const { call, upstream } = await inFrontOf(withSessions(WHICH), { sessions: { max: 9, idleMs: 10 } })
    const { said } = await call('read')
    await soon(() => endedAt(upstream).includes(said))
    expect([said, undefined]).not.toContain((await call('read')).said)
  })

  test('when there are too many, the longest idle first', async () => {
    const { call, upstream } = await inFrontOf(withSessions(WHICH), { sessions: { max: 2, idleMs: 2 ** 40 } })
    const sessions = {}
    for (const account of ['a', 'b', 'a', 'c']) sessions[account] = (await call('read', {}, { account })).said
    await soon(() => endedAt(upstream).length)
    expect(endedAt(upstream)).toEqual([sessions.b])
  })

  test('only after its last call', async () => {
    const { open, opened } = gate()
    const run = async ({ waits }, { sessionId }) => {
      if (waits) await opened
      return says(sessionId)
    }
    const { call, upstream } = await inFrontOf(withSessions({ work: { run } }), {
      sessions: { max: 1, idleMs: 60_000 },
    })
    const slow = call('act', { waits: true })
    await call('act', {}, { account: 'bob' })
    expect(endedAt(upstream)).toEqual([])
    open()
    const { said } = await slow
    await soon(() => endedAt(upstream).includes(said))
  })

  test("at close, with its caller's headers", async () => {
    const { call, upstream, close } = await inFrontOf(withSessions(WHICH), { headers: { 'X-Org': '{account.id}' } })
    const sessions = await Promise.all(
      ['a', 'b'].map(async (account) => [account, (await call('read', {}, { account })).said]),
    )
    await close()
    expect(
      upstream
        .got('DELETE')
        .map(({ headers }) => [headers['x-org'], headers['mcp-session-id']])
        .sort(),
    ).toEqual(sessions)
  })

  test('when its handshake fails halfway', async () => {
    const { call, upstream } = await inFrontOf(withSessions(WHICH))
    upstream.intercept = ({ method }, response) => method === 'notifications/initialized' && sendJson(response, 429, {})
    expect((await call('act')).code).toBe('upstream_limited')
    await soon(() => endedAt(upstream).length === 1)
  })
})

describe('after a restart', () => {
  const ERAS = {
    'sessions, and 404 for a lost one': (tools) => withSessions(tools),
    'sessions, and 400 for a lost one': (tools) => withSessions(tools, { lost: 400 }),
    'no sessions': (tools) => withoutSessions(tools),
    'only the modern era': (tools) => modern(tools, { legacy: 'reject' }),
  }
  const names = Object.keys(ERAS)

  test.each(names.flatMap((from) => names.map((to) => [from, to])))(
    'from %s to %s, each acting call runs once',
    async (from, to) => {
      const run = vi.fn(() => says('done'))
      const { call, upstream } = await inFrontOf(ERAS[from]({ work: { run } }))
      await call('act')
      upstream.handle = ERAS[to]({ work: { run } })
      upstream.seen.length = 0
      expect((await Promise.all([call('act'), call('act')])).map(({ said }) => said)).toEqual(['done', 'done'])
      expect(run).toHaveBeenCalledTimes(3)
      expect(upstream.got('initialize').length).toBeLessThan(2)
    },
  )

  test('a server that loses every session gets a call twice at most', async () => {
    const { call, upstream } = await inFrontOf(withSessions(WHICH))
    upstream.intercept = ({ method }, response) => method === 'tools/call' && sendJson(response, 404, {})
    expect(await call('act')).toMatchObject({ code: 'upstream_unavailable', mayHaveHappened: false })
    expect(upstream.got('tools/call')).toHaveLength(2)
  })

  test('an acting call is not sent again if its 400 may have had another reason', async () => {
    const { call, upstream } = await inFrontOf(withSessions(WHICH))
    await call('act')
    upstream.intercept = ({ method }, response) =>
      ['tools/call', 'ping'].includes(method) && sendJson(response, 400, { error: { code: -32000, message: method } })
    expect(await call('act')).toMatchObject({ code: 'upstream_unavailable', mayHaveHappened: true })
    expect(upstream.got('tools/call')).toHaveLength(2)
    upstream.intercept = undefined
    expect((await call('act')).said).not.toBe(upstream.got('tools/call')[0].headers['mcp-session-id'])
  })
})

test.each([
  ['500', (response) => sendJson(response, 500, {})],
  ['202', (response) => response.writeHead(202).end()],
  ['an empty result', (response, { id }) => sendJson(response, 200, { id, result: {} })],
  ['a cut connection', (response) => response.destroy()],
])('a server that answers the probe with %s is a legacy one', async (_, answer) => {
  const { call, upstream } = await inFrontOf(withoutSessions(WHICH))
  upstream.intercept = ({ method, message }, response) => method === 'server/discover' && answer(response, message)
  expect((await call('read')).said).toBe('none')
})

test.each([
  ['2024-11-05', { said: 'none' }],
  ['2025-03-26', { said: 'none' }],
  ['2099-01-01', { code: 'upstream_misconfigured' }],
])('a server that chooses the revision %s gets it or is left alone', async (protocolVersion, expected) => {
  const { call, upstream } = await inFrontOf(withoutSessions(WHICH))
  upstream.intercept = ({ method, message }, response) =>
    method === 'initialize' && sendJson(response, 200, { id: message.id, result: { protocolVersion } })
  expect(await call('read')).toMatchObject(expected)
  const sent = upstream.got('tools/call').map(({ headers }) => headers['mcp-protocol-version'])
  expect(sent).toEqual(expected.said ? [protocolVersion] : [])
})
