import { beforeEach, describe, expect, test, vi } from 'vitest'
import { useNotesServer } from '../../test-support/notes.js'
import { App, allow } from '../test-support/app.js'
import { serveLocally } from '../test-support/local-server.js'
import { variantOf } from '../test-support/variant.js'
import { signedIn, through } from '../test-support/visitor.js'
import { AppRequest } from './app-request.js'

const server = useNotesServer()
const BOTH = ['notes:read', 'notes:write']
const READ = ['notes:read']
let send = null
let account = null
let visitor = null
let app = null

beforeEach(async () => {
  if (!send) {
    // They share the database and no memory, as two instances do.
    const instances = [through(server), variantOf(server, {})]
    let turn = 0
    send = (url, init) => instances[turn++ % 2](url, init)
  }
  await server.sql`delete from lintel.uses`
  account = (await server.accounts.create(crypto.randomUUID())).name
  ;({ visitor } = await signedIn(server, account, { user: 'ann', send }))
  app = await App.register(send, server.origin)
})

const ask = (parameters) => visitor.open(app.authorizationUrl(parameters))
const press = (page, choices) => allow(visitor, page, choices)
const codeIn = ({ left }) => left.searchParams.get('code')
const statusWith = async ({ access_token }) => (await server.wire(access_token).ping()).status
const grant = async () => (await server.keys.list({ account }))[0]
const isListed = async () => !(await visitor.open('/settings/keys')).text.includes('No app is connected')
const ticked = ({ html }) => [...html.matchAll(/value="([^"]+)" checked/g)].map(([, scope]) => scope)
const limitIn = ({ html }) => /name="dailyCredits"[^>]* value="(.*?)"/.exec(html)[1]
const terms = async () => [(await grant()).scopes, (await grant()).dailyCredits]
/** Whether a token may read, and whether it may write. */
async function reach({ access_token }) {
  const wire = server.wire(access_token)
  return [(await wire.call('echo')).status, (await wire.call('create_note', { text: 'a' })).status]
}
const signInAs = async (user) => visitor.open((await server.accounts.link(account, { user })).url)
const signOut = (page) => visitor.submit(page, '/settings/sign-out')

describe('a form that is sent twice', () => {
  test.each([
    ['at once', (page) => Promise.all([press(page), press(page), press(page)])],
    ['in turn', async (page) => [await press(page), await press(page)]],
  ])('Allow %s gives codes that all work, of one consent', async (_, sendAll) => {
    const tokens = []
    for (const answer of await sendAll(await ask())) tokens.push(await app.redeem(codeIn(answer)))
    for (const pair of tokens) expect(await statusWith(pair)).toBe(200)
    expect((await server.audit.list(account)).map(({ action }) => action)).toEqual(['grant.created'])

    await app.post('revoke', { token: tokens[0].refresh_token })
    for (const pair of tokens) expect(await statusWith(pair)).toBe(401)
    expect((await grant()).revokedAt).not.toBeNull()
  })

  test('once the app has its tokens, the page says so and changes nothing, even after a disconnection', async () => {
    const page = await ask()
    const tokens = await app.redeem(codeIn(await press(page, { dailyCredits: '50' })))
    await server.keys.update((await grant()).id, { dailyCredits: 5 })
    const again = [await press(page, { dailyCredits: '50' }), await press(page, { decision: 'deny' })]
    for (const { text } of [...again, await visitor.open(page.url)]) expect(text).toContain('The app is connected')
    expect([await statusWith(tokens), (await grant()).dailyCredits]).toEqual([200, 5])

    await server.keys.revoke((await grant()).id)
    expect((await press(page)).text).toContain('no longer open')
    expect((await press(page, { decision: 'deny' })).left.searchParams.get('error')).toBe('access_denied')
    expect((await grant()).revokedAt).not.toBeNull()
  })

  test('Deny reaches the app each time, and no Allow follows it', async () => {
    const page = await ask()
    for (const { left } of await Promise.all([1, 2].map(() => press(page, { decision: 'deny' })))) {
      expect(Object.fromEntries(left.searchParams)).toMatchObject({
        error: 'access_denied',
        state: 'state-1',
        iss: server.origin,
      })
    }
    expect((await press(page)).text).toContain('You denied Test app')
    expect(await grant()).toBeUndefined()
  })

  test('Deny takes back an Allow whose code is unused', async () => {
    const page = await ask()
    const code = codeIn(await press(page))
    expect((await press(page, { decision: 'deny' })).left.searchParams.get('error')).toBe('access_denied')
    expect((await app.redeem(code)).error).toBe('invalid_grant')
  })

  test('Allow with other choices replaces the first, and ends its code', async () => {
    const page = await ask()
    const [first, second] = [await press(page), await press(page, { scopes: READ, dailyCredits: '3' })]
    expect((await app.redeem(codeIn(first))).error).toBe('invalid_grant')
    const tokens = await app.redeem(codeIn(second))
    expect([tokens.scope, await reach(tokens), await terms()]).toEqual(['notes:read', [200, 403], [READ, 3]])
  })

  test('of different Allows at once, one counts', async () => {
    const page = await ask()
    const answers = await Promise.all(['3', '3', '2'].map((dailyCredits) => press(page, { dailyCredits })))
    for (const answer of answers) expect([303, 409]).toContain(answer.status)
    const [{ count }] = await server.sql`
      select count(*)::int from lintel.oauth_records where model = 'Grant' and key_id = ${(await grant()).id}`
    expect([count, (await grant()).dailyCredits]).toEqual([1, 2])
  })

  test.each([
    ['a lower limit', { dailyCredits: '2' }, 'daily limit was set to 2 credits'],
    ['a Deny', { decision: 'deny' }, 'You denied Test app'],
  ])('an Allow that %s replaces before its code is made says what happened', async (_, choices, sentence) => {
    const page = await ask()
    const makingCode = vi
      .spyOn(AppRequest.prototype, 'callbackWithCode')
      .mockImplementationOnce(async function (answer) {
        await press(page, choices)
        return this.callbackWithCode(answer)
      })
    const { text } = await press(page, { dailyCredits: '3' }).finally(() => makingCode.mockRestore())
    expect(text).toContain(sentence)
  })

  test('an app is listed only once it has tokens, and until then the page leads back to it', async () => {
    const page = await ask()
    await press(page)
    expect(await isListed()).toBe(false)
    const reopened = await visitor.open(page.url)
    expect(reopened.text).toContain('has not finished connecting')
    await app.redeem(codeIn(await press(reopened)))
    await server.sql`delete from lintel.tokens`
    expect(await isListed()).toBe(true)
  })

  test("nobody else gets a code for one person's Allow", async () => {
    const page = await ask()
    await press(page)
    const { status, left } = await visitor.submit(await signInAs('bob'), page.url, { decision: 'allow', scopes: BOTH })
    expect([status, left]).toEqual([400, undefined])
  })
})

describe('a request from a connected app', () => {
  test('shows what is held and what is new, and leaves unticked what was refused', async () => {
    await app.connect(visitor, { parameters: { scope: 'notes:read' } })
    const more = await ask()
    expect(more.text).toMatch(/Give Test app more access.*New: it also asks to Write notes.*Already allowed Read your/)
    expect(ticked(more)).toEqual(['notes:write', 'notes:read'])
    await app.redeem(codeIn(await press(more, { scopes: 'notes:read' })))

    const refused = await ask()
    expect([ticked(refused), refused.text]).toEqual([
      ['notes:read'],
      expect.stringContaining('did not allow this before'),
    ])
    expect((await ask({ scope: 'notes:write' })).text).toContain('not part of this request Read your notes')
    expect((await ask({ scope: 'notes:read' })).text).toContain('Allow Test app to use notes-mcp again?')
  })

  test.each([
    { shown: '', typed: '', after: 5 },
    { shown: '50', typed: '50', after: 5 },
    { shown: '50', typed: '3', after: 3 },
    { shown: '50', typed: '40', after: 5, asksAgain: true },
    { shown: '50', typed: '', after: 5, asksAgain: true },
  ])('a limit of 5 that is set while the page is open: %o', async ({ shown, typed, after, asksAgain }) => {
    await app.connect(visitor, { choices: { dailyCredits: shown } })
    const page = await ask()
    await server.keys.update((await grant()).id, { dailyCredits: 5 })
    const answer = await press(page, { dailyCredits: typed })
    expect([answer.status, (await grant()).dailyCredits]).toEqual([asksAgain ? 409 : 303, after])
    if (!asksAgain) return
    expect(answer.text).toContain('was set to 5 credits')
    expect(limitIn(answer)).toBe('5')
    await app.redeem(codeIn(await press(answer, { dailyCredits: typed })))
    expect((await grant()).dailyCredits).toBe(typed === '' ? null : Number(typed))
  })

  test('does not give back a scope that was taken away while the page was open', async () => {
    await app.connect(visitor)
    const page = await ask()
    await server.keys.update((await grant()).id, { scopes: ['notes:read'] })
    expect((await press(page)).text).toMatch(/lost some of its access.*New: it also asks to Write notes/)
    expect((await grant()).scopes).toEqual(['notes:read'])
  })
})

describe('an Allow that widens a grant', () => {
  const WIDER = { scopes: BOTH, dailyCredits: '' }
  let first = null
  let page = null
  let code = null
  beforeEach(async () => {
    first = await app.connect(visitor)
    await app.connect(visitor, { choices: { scopes: READ, dailyCredits: '5' } })
    page = await ask()
    code = codeIn(await press(page, WIDER))
  })

  test('holds only once its code is redeemed', async () => {
    expect([await terms(), await reach(first)]).toEqual([
      [READ, 5],
      [200, 403],
    ])
    expect((await app.redeem(code, { resource: 'https://other.example/mcp' })).error).toBe('invalid_target')
    await app.refresh(first)
    expect(await terms()).toEqual([READ, 5])
    const tokens = await app.redeem(codeIn(await press(page, WIDER)))
    expect([await terms(), await reach(tokens)]).toEqual([
      [BOTH, null],
      [200, 200],
    ])
  })

  test('is taken back by Deny, which refuses the scope', async () => {
    await press(await visitor.open(page.url), { decision: 'deny' })
    expect((await app.redeem(code)).error).toBe('invalid_grant')
    expect([await terms(), await reach(first), ticked(await ask())]).toEqual([[READ, 5], [200, 403], READ])
  })

  test('and a Deny that meets the redemption agree on which came first', async () => {
    const [{ left }] = await Promise.all([press(page, { decision: 'deny' }), app.redeem(code)])
    expect(await terms()).toEqual(left ? [READ, 5] : [BOTH, null])
  })

  const update = (changes) => (id) => server.keys.update(id, changes)
  const write = (columns) => (id) => server.sql`update lintel.keys set ${server.sql(columns)} where id = ${id}`
  test.each([
    ['a new limit', update({ dailyCredits: 7 }), [BOTH, 7]],
    ['the same limit, saved again', update({ dailyCredits: 5 }), [BOTH, 5]],
    ['the same scopes, set again', update({ scopes: READ }), [READ, null]],
    ['what an earlier release wrote', write({ scopes: [], daily_credits: 2 }), [[], 2]],
    ['a later answer', async () => press(await ask(), { scopes: READ }), [READ, 5]],
  ])('does not undo %s', async (_, change, after) => {
    const { verifier } = app
    await change((await grant()).id)
    expect((await app.redeem(code, { code_verifier: verifier })).status).toBe(200)
    expect(await terms()).toEqual(after)
  })
})

test("a disconnected app's limit is not lifted by an Allow that is taken back", async () => {
  await app.connect(visitor, { choices: { dailyCredits: '5' } })
  await server.keys.revoke((await grant()).id)
  const page = await ask()
  await press(page, { dailyCredits: '' })
  await press(page, { decision: 'deny' })
  expect(await grant()).toMatchObject({ dailyCredits: 5, revokedAt: expect.any(String) })
})

describe('a scope that is implied', () => {
  let writer = null
  beforeEach(async () => {
    writer = await app.connect(visitor, { choices: { scopes: 'notes:write' } })
  })

  test('can be asked for alone in a refresh', async () => {
    const reader = await app.refresh(writer, { scope: 'notes:read' })
    expect([reader.scope, await reach(reader)]).toEqual(['notes:read', [200, 403]])
    expect((await app.refresh(reader)).scope).toBe('notes:write')
  })

  test.each([
    ['the operator', async () => server.keys.update((await grant()).id, { scopes: READ })],
    ['an Allow', async () => press(await ask(), { scopes: READ })],
  ])('is left when %s narrows the grant to it', async (_, narrow) => {
    await narrow()
    expect(await reach(writer)).toEqual([200, 403])
  })

  test('is shown as held', async () => {
    const page = await ask()
    expect([ticked(page), page.text]).toEqual([BOTH, expect.not.stringMatching(/New:|did not allow/)])
  })
})

describe('a refused scope is not ticked', () => {
  test('after Deny of a request for more', async () => {
    await app.connect(visitor, { parameters: { scope: 'notes:read' } })
    await press(await ask(), { decision: 'deny' })
    expect(ticked(await ask())).toEqual(READ)
  })

  test.each(['the same', 'another'])('in an older tab, of %s request', async (which) => {
    const older = await ask()
    const { verifier } = app
    await press(which === 'another' ? await ask() : older, { scopes: READ })
    const again = await press(older, { dailyCredits: '4' })
    expect([again.status, ticked(again), limitIn(again)]).toEqual([409, READ, '4'])
    const code = codeIn(await press(again, { scopes: BOTH }))
    expect(await reach(await app.redeem(code, { code_verifier: verifier }))).toEqual([200, 200])
  })

  test('after a new sign-in, which keeps the typed limit too', async () => {
    const page = await ask()
    await signInAs('bob')
    const again = await press(page, { scopes: READ, dailyCredits: '3' })
    expect([ticked(again), limitIn(again)]).toEqual([READ, '3'])

    await signOut(again)
    await press(again, { dailyCredits: '2' })
    const afterSignIn = await signInAs('ann')
    expect([ticked(afterSignIn), limitIn(afterSignIn)]).toEqual([READ, '2'])
  })

  test('for a grant of which no refusals were noted', async () => {
    await app.connect(visitor, { choices: { scopes: READ } })
    await server.sql`delete from lintel.oauth_records where model = 'Refusals'`
    await app.connect(visitor, { parameters: { scope: 'notes:read' } })
    expect(ticked(await ask())).toEqual(READ)
  })
})

test('an unverified account is warned, and each mistake is named at its field', async () => {
  expect((await ask()).text).not.toContain('not verified')
  await server.accounts.update(account, { verified: false })
  const page = await ask()
  expect(page.text).toContain('This account is not verified')
  const { status, html } = await press(page, { scopes: [], dailyCredits: '1e3' })
  expect([status, html.match(/(?<=id=")\w+-mistake/g)]).toEqual([400, ['scopes-mistake', 'limit-mistake']])
  expect(html).toContain('value="1e3"')
})

describe('when the session changes under the page', () => {
  const userOf = async (answer) =>
    (await server.wire((await app.redeem(codeIn(answer))).access_token).call('whoami')).output.user

  test('after signing out, the request goes on at the next sign-in', async () => {
    const page = await ask()
    await signOut(page)
    expect((await press(page)).text).toContain('Sign in, and you will be asked')
    expect(await userOf(await press(await signInAs('bob')))).toBe('bob')
  })

  test('after signing out, the app can still be told no', async () => {
    const page = await ask()
    await signOut(page)
    await visitor.open(page.url)
    expect((await press(page, { decision: 'deny', csrf: [] })).left.searchParams.get('error')).toBe('access_denied')
    expect((await signInAs('ann')).url.pathname).toBe('/settings/keys')
  })

  test('of two requests that wait, one goes on when the other is cancelled', async () => {
    await signOut(await ask())
    const [first, second] = [await ask(), await ask()]
    await press(second, { decision: 'deny' })
    expect((await signInAs('ann')).url).toEqual(first.url)
  })

  test('after signing in as someone else, that person is asked', async () => {
    const page = await ask()
    await signInAs('bob')
    const again = await press(page)
    expect([again.status, again.text, await grant()]).toEqual([403, expect.stringContaining('Acts as bob'), undefined])
    expect(await userOf(await press(again))).toBe('bob')
  })

  test('another account can be chosen, twice over', async () => {
    const page = await ask()
    for (const _ of [1, 2]) expect((await press(page, { decision: 'change-account' })).text).toContain('Sign in, and')
    expect(await userOf(await press(await signInAs('bob')))).toBe('bob')
  })

  test('an OpenID Connect provider is told to ask who is there', async () => {
    const provider = await serveLocally((_request, response) => {
      const metadata = { issuer: provider.origin, authorization_endpoint: `${provider.origin}/authorize` }
      response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(metadata))
    })
    const page = await ask()
    visitor.send = variantOf(server, { settings: { oidcIssuer: provider.origin, oidcClientId: 'lintel' } })
    const { left } = await press(page, { decision: 'change-account' }).finally(provider.close)
    expect([left.origin, left.searchParams.get('prompt')]).toEqual([provider.origin, 'login'])
  })

  test('another site can neither deny nor sign the person out', async () => {
    const page = await ask()
    for (const decision of ['deny', 'change-account']) {
      const { status } = await visitor.submit(page, page.url, { decision }, { origin: 'https://elsewhere.example' })
      expect(status).toBe(403)
    }
    expect(await userOf(await press(page))).toBe('ann')
  })
})
