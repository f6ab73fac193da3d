import { describe, expect, test } from 'vitest'
import { connect } from '../../operations/connect.js'
import { notes, useNotesServer } from '../../test-support/notes.js'
import { toolCall } from '../../test-support/wire.js'
import { variantOf } from '../test-support/variant.js'
import { hiddenIn, signedIn, through, tokenIn, Visitor } from '../test-support/visitor.js'
import { MOST_KEYS } from './new-key.js'

const KEYS = '/settings/keys'
const server = useNotesServer({
  overlay: {
    http: { oauth: false },
    limits: {
      monthly: { counts: 'calls', per: 'account', max: { free: 777, pro: 8888 }, period: 'month' },
      echoes: { counts: 'calls', tools: ['echo'], per: 'key', max: 1, window: '1h', refusal: 'http' },
    },
  },
})
const stranger = () => new Visitor(through(server), server.origin)
const keysOf = (account) => server.keys.list({ account })

const appFor = (definition) => variantOf(server, { definition })

test('an overlay turns OAuth off', async () => {
  for (const path of [
    '/.well-known/oauth-protected-resource/mcp',
    '/.well-known/oauth-authorization-server',
    '/oauth/authorize',
  ]) {
    expect((await stranger().open(path)).status).toBe(404)
  }
  expect((await server.wire().ping()).headers['www-authenticate']).toBe('Bearer')
  const { page } = await signedIn(server, (await server.caller()).account)
  expect(page.text).not.toContain('Connected apps')
})

test('/docs needs no sign-in, has the numbers in force, and keeps HTML as text', async () => {
  const page = await stranger().open('/docs')
  expect(page.text).toMatch(/777 per month.*buy_note/)
  const documents = { ...server.runtime.definition.documents, toolsPage: '<img src=x> [a](javascript:b)' }
  const marked = await new Visitor(appFor({ documents }), server.origin).open('/docs')
  expect(marked.html).toContain('&lt;img src=x&gt; [a](javascript:b)')
})

test("the server's bare address leads a browser to the docs, and tells a client where the endpoint is", async () => {
  expect((await fetch(server.origin)).url).toBe(`${server.origin}/docs`)
  const posted = await fetch(server.origin, { method: 'POST' })
  expect([posted.status, (await posted.json()).error.data.code]).toEqual([404, 'route_not_found'])
})

test('a person who strays gets a page with a way on, and a program gets JSON-RPC', async () => {
  const asBrowser = { headers: { accept: 'text/html,*/*;q=0.8' } }
  for (const [path, init, status, title] of [
    ['/settings/key', {}, 404, 'That page was not found'],
    ['/Settings/keys/x', {}, 404, 'That page was not found'],
    ['/docs/tools', {}, 404, 'That page was not found'],
    ['/settings/%zz', asBrowser, 404, 'That page was not found'],
    ['/settings/nothing', { ...asBrowser, method: 'POST' }, 404, 'That page was not found'],
    ['/setings', asBrowser, 404, 'That page was not found'],
    ['/files/cut-short', asBrowser, 404, 'That link does not work'],
    ['/mcp', asBrowser, 405, 'This address is for apps'],
  ]) {
    const page = await stranger().open(path, init)
    expect([page.status, page.text], path).toEqual([
      status,
      expect.stringMatching(`${title}.*Open Settings Read the docs`),
    ])
  }
  for (const [path, init] of [['/setings'], ['/mcp'], ['/docs', { method: 'POST' }]]) {
    expect(JSON.parse((await stranger().open(path, init)).html), path).toHaveProperty('error.data.code')
  }

  const { account, keyId } = await server.caller()
  const { visitor } = await signedIn(server, account)
  for (const path of ['/settings/sign-out', `${KEYS}/${keyId}/limit`, `${KEYS}/${keyId}/revoke`]) {
    expect((await visitor.open(path)).text).toContain('Create a key')
  }
})

describe('signing in', () => {
  test('a link works once, and HEAD does not use it up', async () => {
    const { account } = await server.caller()
    const { url, expiresAt } = await server.accounts.link(account)
    expect(new Date(expiresAt) - Date.now()).toBeLessThanOrEqual(600_000)
    const checker = stranger()
    await checker.open(url, { method: 'HEAD' })
    expect(checker.cookies.size).toBe(0)

    const pages = await Promise.all([stranger().open(url), stranger().open(url)])
    expect(pages.map((page) => page.status).sort()).toEqual([200, 401])
    expect(pages.find((page) => page.status === 401).text).toContain('That link no longer works')
  })

  test('links and sessions expire, are stored hashed, and cannot stand for each other', async () => {
    const { account, accountId } = await server.caller()
    const { visitor } = await signedIn(server, account)
    const { url } = await server.accounts.link(account)
    const [cookie, session] = [...visitor.cookies.values()][0].pair.split('=')
    const link = new URL(url).searchParams.get('token')
    const [{ stored }] = await server.sql`select string_agg(row::text, '') as stored from lintel.sign_ins row`
    for (const secret of [session, link]) expect(stored).not.toContain(secret)
    expect((await stranger().open(KEYS, { headers: { cookie: `${cookie}=${link}` } })).status).toBe(401)
    expect((await stranger().open(url.replace(link, session))).status).toBe(401)

    await server.sql`update lintel.sign_ins set expires_at = now() where account_id = ${accountId}`
    expect((await stranger().open(url)).status).toBe(401)
    expect((await visitor.open(KEYS)).status).toBe(401)
  })

  test('an access key never opens Settings', async () => {
    const { token } = await server.caller()
    const headers = { authorization: `Bearer ${token}`, cookie: `notes-mcp-session=${token}` }
    const page = await stranger().open(KEYS, { headers })
    expect(page.status).toBe(401)
    expect(page.text).toContain('lintel accounts link ACCOUNT --service notes')
    expect((await stranger().open(`/settings/sign-in?token=${token}`)).status).toBe(401)
  })

  test('signing out ends the session itself, not only its cookie', async () => {
    const { visitor, page } = await signedIn(server, (await server.caller()).account)
    const cookie = [...visitor.cookies.values()][0].pair
    expect((await visitor.submit(page, '/settings/sign-out')).text).toContain('You are signed out')
    expect((await stranger().open(KEYS, { headers: { cookie } })).status).toBe(401)
  })

  test('a link leads nowhere but to Settings or a consent page', async () => {
    const { url } = await server.accounts.link((await server.caller()).account)
    const page = await stranger().open(url, { headers: { cookie: 'notes-mcp-return=//elsewhere.example' } })
    expect(page.url.pathname).toBe(KEYS)
  })

  test("the operator's app can make links, and be the page that people are sent to for one", async () => {
    const lintel = connect(notes, server.database.settings)
    const { url } = await lintel.accounts.link((await server.caller()).account, { user: 'ann' }).finally(lintel.close)
    expect((await stranger().open(url)).text).toContain('usage of ann at')

    const send = variantOf(server, { settings: { signInUrl: 'https://app.example/to-settings' } })
    expect((await new Visitor(send, server.origin).open(KEYS)).html).toContain('href="https://app.example/to-settings"')
  })

  test('a link needs an account, and a user that is named properly', async () => {
    const { account } = await server.caller()
    await expect(server.accounts.link('nobody')).rejects.toMatchObject({ code: 'not_found' })
    await expect(server.accounts.link(account, { user: '' })).rejects.toMatchObject({ code: 'invalid' })
    await expect(server.accounts.link(account, 'ann')).rejects.toMatchObject({ code: 'invalid' })
  })
})

describe('keys', () => {
  const fields = { name: 'Laptop', scopes: 'notes:read', expiresInDays: '7', dailyCredits: '5' }

  test('a new key is as asked, is shown once, and its name stays text', async () => {
    const { account } = await server.caller()
    const { visitor, page } = await signedIn(server, account, { user: '<i>ann' })
    const name = '"><script>alert(1)</script>'
    const created = await visitor.submit(page, KEYS, { ...fields, name })
    expect(created.text).toContain(`"Authorization": "Bearer ${tokenIn(created)}"`)
    expect(created.text).toContain(name)
    expect(created.html).not.toMatch(/<script>alert|<i>/)
    expect(created.headers.get('cache-control')).toBe('no-store')
    expect(created.headers.get('content-security-policy')).toMatch(/^default-src 'none';.*form-action 'self'$/)

    const [key] = await keysOf(account)
    expect(key).toMatchObject({ name, user: '<i>ann', scopes: ['notes:read'], dailyCredits: 5 })
    expect((new Date(key.expiresAt) - Date.now()) / 86_400_000).toBeCloseTo(7, 1)
    expect((await server.wire(tokenIn(created)).call('whoami')).output.user).toBe('<i>ann')
    expect(tokenIn(await visitor.open(KEYS))).toBeUndefined()
  })

  test('a mistake is named, and what was typed is kept', async () => {
    const { account } = await server.caller()
    const { visitor, page } = await signedIn(server, account)
    const mistakes = [
      [{ name: ' ' }, 'one line of text'],
      [{ name: 'a\u0000b' }, 'one line of text'],
      [{ scopes: [] }, 'at least one scope'],
      [{ scopes: 'admin' }, 'scopes on offer'],
      [{ expiresInDays: 'constructor' }, 'expiries on offer'],
      ...['-1', '1.5', '1,000', '9'.repeat(20)].map((dailyCredits) => [{ dailyCredits }, 'whole number']),
    ]
    for (const [change, sentence] of mistakes) {
      const answer = await visitor.submit(page, KEYS, { ...fields, ...change })
      expect([answer.status, answer.text]).toEqual([400, expect.stringContaining(sentence)])
      if (!change.name) expect(answer.html).toContain('value="Laptop"')
    }
    expect((await visitor.submit(page, KEYS, { ...fields, name: 'x'.repeat(17_000) })).status).toBe(413)
    expect(await keysOf(account)).toHaveLength(1)
  })

  test('a forged form changes nothing', async () => {
    const { account, keyId } = await server.caller()
    const { visitor, page } = await signedIn(server, account)
    const another = await signedIn(server, account)
    const before = await keysOf(account)
    for (const action of [KEYS, `${KEYS}/${keyId}/limit`, `${KEYS}/${keyId}/revoke`, '/settings/sign-out']) {
      expect((await visitor.submit(page, action, { ...fields, csrf: [] })).status).toBe(403)
      expect((await visitor.submit(another.page, action, fields)).status).toBe(403)
      expect((await visitor.submit(page, action, fields, { origin: 'https://elsewhere.example' })).status).toBe(403)
    }
    expect((await stranger().submit(page, KEYS, fields)).status).toBe(401)
    expect(await keysOf(account)).toEqual(before)
  })

  test('signing out clears the cookie of a session that has ended, unless another site asks', async () => {
    const { visitor, page } = await signedIn(server, (await server.caller()).account)
    await server.sql`delete from lintel.sign_ins where kind = 'session'`
    await visitor.submit(page, '/settings/sign-out', {}, { origin: 'https://elsewhere.example' })
    expect(visitor.cookies.size).toBe(1)
    await visitor.submit(page, '/settings/sign-out')
    expect(visitor.cookies.size).toBe(0)
  })

  test('signing out from a page of an earlier sign-in takes one more click', async () => {
    const { account } = await server.caller()
    const { visitor, page } = await signedIn(server, account)
    await visitor.open((await server.accounts.link(account)).url)
    const asked = await visitor.submit(page, '/settings/sign-out')
    expect(asked.text).toMatch(/You are still signed in.*Sign out/)
    expect((await visitor.submit(asked, '/settings/sign-out')).text).toContain('You are signed out')
  })

  test("another account's key, or another user's, is not found like one that never was", async () => {
    const [own, foreign] = [await server.caller(), await server.caller()]
    const colleague = await server.key(own.account, { user: 'bob' })
    const { visitor, page } = await signedIn(server, own.account, { user: 'ann' })
    const answers = new Set()
    for (const id of [foreign.keyId, colleague.keyId, own.keyId, crypto.randomUUID(), 'x']) {
      for (const action of ['limit', 'revoke']) {
        const { status, html } = await visitor.submit(page, `${KEYS}/${id}/${action}`, { dailyCredits: '0' })
        expect(status).toBe(404)
        answers.add(html)
      }
    }
    expect(answers.size).toBe(1)
    const whole = await signedIn(server, own.account)
    expect((await whole.visitor.submit(whole.page, `${KEYS}/${foreign.keyId}/revoke`)).status).toBe(404)
    for (const key of [...(await keysOf(own.account)), ...(await keysOf(foreign.account))]) {
      expect(key).toMatchObject({ revokedAt: null, dailyCredits: null })
    }
  })

  test('nobody can make keys without end', async () => {
    const { account, accountId } = await server.caller()
    await server.sql`
      insert into lintel.keys (account_id, name, scopes)
      select ${accountId}, 'Filler', '{}' from generate_series(1, ${MOST_KEYS - 2}::integer)`
    const { visitor, page } = await signedIn(server, account)
    expect((await visitor.submit(page, KEYS, fields)).status).toBe(200)
    expect((await visitor.submit(page, KEYS, fields)).text).toContain('Revoke one first')
  })
})

describe('a slip', () => {
  const fields = { name: 'Laptop', scopes: 'notes:read', expiresInDays: '7', dailyCredits: '5' }
  const noticeIn = ({ html }) =>
    /class="notice (\w+)"[^>]*>(.*?)<\/p>/s.exec(html)?.slice(1).join(': ').replace(/<.*?>/g, '')

  async function start(options) {
    const caller = await server.caller(options)
    // The second has a line of its own for the account's pages, as another instance has.
    const instances = [through(server), appFor({})]
    let turn = 0
    const { visitor, page } = await signedIn(server, caller.account, {
      send: (url, init) => instances[turn++ % 2](url, init),
    })
    const post = (action, more) => visitor.submit(page, action, { ...hiddenIn(page), ...more })
    return { ...caller, visitor, page, post }
  }

  test('Create key makes one key however often it is sent, and shows it while it is new', async () => {
    const { account, accountId, post } = await start()
    const answers = [...(await Promise.all([1, 2, 3, 4].map(() => post(KEYS, fields)))), await post(KEYS, fields)]
    const [token, ...others] = new Set(answers.map(tokenIn))
    expect([others, (await server.wire(token).ping()).status]).toEqual([[], 200])

    await server.sql`update lintel.keys set created_at = created_at - interval '6 minutes' where account_id = ${accountId}`
    const later = await post(KEYS, fields)
    expect([tokenIn(later), noticeIn(later)]).toEqual([undefined, expect.stringContaining('not shown again')])
    await server.keys.revoke((await keysOf(account))[0].id)
    expect(noticeIn(await post(KEYS, fields))).toContain('no longer works')
    expect(await keysOf(account)).toHaveLength(2)
  })

  test('other fields, a new page or another session make another key', async () => {
    const { account, visitor, page, post } = await start()
    const other = await signedIn(server, account)
    const first = await post(KEYS, fields)
    const answers = [
      first,
      await post(KEYS, { ...fields, name: 'Phone' }),
      await visitor.submit(first, KEYS, { ...hiddenIn(first), ...fields }),
      await other.visitor.submit(other.page, KEYS, { once: hiddenIn(page).once, ...fields }),
    ]
    expect(new Set(answers.map(tokenIn).filter(Boolean)).size).toBe(4)
  })

  test('a limit, a revocation and signing out can each be sent twice', async () => {
    const { account, keyId, post } = await start()
    const twice = (action, more) => Promise.all([post(action, more), post(action, more)])
    const limited = 'good: The daily limit is saved. From its next call, Key may spend 1 credit a day.'
    expect((await twice(`${KEYS}/${keyId}/limit`, { dailyCredits: '1' })).map(noticeIn)).toEqual([limited, limited])
    const revoked = 'good: The key is revoked. Key no longer works.'
    expect((await twice(`${KEYS}/${keyId}/revoke`)).map(noticeIn)).toEqual([revoked, revoked])
    for (const { text } of await twice('/settings/sign-out')) expect(text).toContain('You are signed out')
    expect((await server.audit.list(account)).map(({ action }) => action)).toEqual([
      'key.revoked',
      'key.updated',
      'key.created',
    ])
  })

  test('a notice is shown only while it is true, and only to the session that earned it', async () => {
    const { account, keyId, visitor, post } = await start()
    const saved = await post(`${KEYS}/${keyId}/limit`, { dailyCredits: '7' })
    const other = await signedIn(server, account)
    expect(noticeIn(await other.visitor.open(saved.url))).toBeUndefined()
    for (const done of [
      'key',
      'limit',
      'grant',
      `revoke.${keyId}`,
      saved.url.searchParams.get('done').replace('limit', 'revoke'),
    ]) {
      expect(noticeIn(await visitor.open(`${KEYS}?done=${done}`))).toBeUndefined()
    }
    await server.keys.update(keyId, { dailyCredits: 8 })
    expect(noticeIn(await visitor.open(saved.url))).toBeUndefined()
  })

  test.each([
    ['revoked_at = now()', 'Key is revoked'],
    ['expires_at = now()', 'Key has expired'],
    ["kind = 'grant', revoked_at = now()", 'Key is disconnected'],
  ])('with %s, no limit is saved', async (change, words) => {
    const { account, keyId, post } = await start()
    await server.sql`update lintel.keys set ${server.sql.unsafe(change)} where id = ${keyId}`
    const answer = await post(`${KEYS}/${keyId}/limit`, { dailyCredits: '7' })
    expect([answer.status, noticeIn(answer)]).toEqual([409, expect.stringContaining(`bad: ${words}`)])
    expect((await keysOf(account))[0].dailyCredits).toBeNull()
  })

  test.each([
    ['key', 'ended'],
    ['grant', 'disconnected'],
  ])('a %s that was just ended is in the open list "%s", wherever that was', async (kind, list) => {
    const { keyId, post } = await start()
    await server.sql`update lintel.keys set kind = ${kind} where id = ${keyId}`
    const { html } = await post(`${KEYS}/${keyId}/revoke?${list}=2001-01-01,2001-01-01,${keyId}`)
    expect(new RegExp(`id="${list}" open>.*?</details>`, 's').exec(html)[0]).toContain('<bdi>Key</bdi>')
  })

  test('a bad limit is shown at its key, though the list has moved on', async () => {
    const { keyId, post } = await start()
    const { status, html } = await post(`${KEYS}/${keyId}/limit?find=nothing`, { dailyCredits: '5.0' })
    expect([status, html]).toEqual([400, expect.stringMatching(/<details open>.*value="5\.0".*-mistake"/s)])
  })

  test('a used link says who is still signed in', async () => {
    const { url } = await server.accounts.link((await server.caller()).account, { user: 'ann' })
    const visitor = stranger()
    await visitor.open(url)
    expect((await visitor.open(url)).text).toMatch(/no longer works.*signed in as ann at .*Open Settings/)
  })
})

describe('use', () => {
  test('a user sees only their own keys, spending and calls, and the account sees all', async () => {
    const ann = await server.caller({ credits: 100, user: 'ann', plan: 'pro', dailyCredits: 50 })
    const bob = await server.key(ann.account, { user: 'bob', name: 'Key of Bob' })
    await ann.call('buy_note', { price: 7, maxCredits: 7 })
    await ann.call('buy_note', { price: 7, maxCredits: 1 })
    await bob.call('buy_note', { price: 20, maxCredits: 20 })
    await bob.call('list_notes')

    const { text } = (await signedIn(server, ann.account, { user: 'ann' })).page
    for (const shown of ['balance 73', 'You spent today 7 ', 'Today 7 of 50', 'over_max_credits', '−7', 'Plan pro']) {
      expect(text).toContain(shown)
    }
    expect(text).toContain('8,888 calls per month 4 of 8,888 used')
    expect(text).not.toMatch(/bob|list_notes|−20|Last used never/i)

    const whole = (await signedIn(server, ann.account)).page
    for (const shown of ['Spent today 27', 'Key of Bob', 'User bob', 'list_notes', 'bob −20 73', '+100 100']) {
      expect(whole.text).toContain(shown)
    }
    expect(whole.html).toMatch(/<rect.*: 27 credits<\/title>/s)
  })

  test('a call names its user, and a refusal over HTTP names its tool', async () => {
    const ann = await server.caller({ user: 'ann', scopes: ['notes:read'] })
    expect((await ann.post([toolCall('list_notes', {}, 1), toolCall('create_note', { text: 'a' }, 2)])).status).toBe(
      403,
    )
    await ann.call('echo')
    const { status, json } = await ann.post(toolCall('echo', {}, 3))
    expect([status, json.error.message]).toEqual([429, expect.stringContaining('limit of 1 call to echo per hour')])
    const { text } = (await signedIn(server, ann.account)).page
    for (const row of ['Key ann create_note insufficient_scope', 'Key ann echo rate_limited'])
      expect(text).toContain(row)
    expect(text).not.toMatch(/list_notes|Whole request/)
  })

  test('the ledger goes back page by page', async () => {
    const { account } = await server.caller()
    for (let entry = 1; entry <= 17; entry++) await server.credits.grant(account, 1, { note: `entry-${entry}` })
    const { visitor, page } = await signedIn(server, account)
    const older = await visitor.open(/href="([^"]+before[^"]+)"/.exec(page.html)[1])
    expect(page.text.match(/entry-\d+/g)).toHaveLength(15)
    expect(older.text.match(/entry-\d+/g)).toEqual(['entry-2', 'entry-1'])
    expect((await visitor.open(`${KEYS}?before=x'&done=constructor`)).text).toBe(page.text)
  })

  test('a service without credits shows nothing of them', async () => {
    const { account } = await server.caller()
    const { visitor, page } = await signedIn(server, account, { send: appFor({ credits: null }) })
    expect(page.text).toContain('Create a key')
    expect(page.text).not.toMatch(/credit|balance|ledger|spen[dt]/i)
    expect(tokenIn(await visitor.submit(page, KEYS, { name: 'Free', scopes: 'notes:read' }))).toBeDefined()
  })
})

test('sign-in attempts from one address are limited', async () => {
  let page = null
  for (let attempt = 0; attempt <= 60 && page?.status !== 429; attempt++) {
    page = await stranger().open('/settings/sign-in?token=guess')
  }
  expect(page.status).toBe(429)
  expect(page.text).toContain(`Wait ${page.headers.get('retry-after')} second`)
  await server.sql`delete from lintel.uses where id like 'web %'`
})
