import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest'
import { crowd } from '../test-support/crowd.js'
import { useNotesServer } from '../test-support/notes.js'
import { App } from './test-support/app.js'
import { CHROMIUM, clickTwice, isOnScreen, launchChromium, onPhone } from './test-support/chromium.js'
import { serveLocally } from './test-support/local-server.js'

const SOON = { timeout: 20_000 }
const isSkipped = !CHROMIUM && process.env.CI !== 'true'
if (isSkipped)
  process.stderr.write('Skipping the browser tests: Chromium is not on PATH, and CHROMIUM_PATH is not set.\n')

describe.skipIf(isSkipped)('in Chromium', () => {
  const server = useNotesServer()
  let browser = null
  let page = null
  let account = null
  let complaints = null

  beforeAll(async () => {
    browser = await launchChromium()
  })
  afterAll(() => browser?.close())
  beforeEach(async () => {
    account = (await server.accounts.create(crypto.randomUUID(), { credits: 100 })).name
    page = await browser.newPage({ permissions: ['clipboard-read', 'clipboard-write'] })
    complaints = []
    page.on('pageerror', (error) => complaints.push(error.message))
    page.on('console', (message) => /Content.Security.Policy/i.test(message.text()) && complaints.push(message.text()))
  })
  afterEach(async () => {
    await page.close()
    expect(complaints).toEqual([])
  })

  const signIn = async () => page.goto((await server.accounts.link(account)).url)
  const press = (name) => page.getByRole('button', { name, exact: true }).click()

  test('a key is made, used, limited and revoked', async () => {
    await signIn()
    await page.getByLabel('Name', { exact: true }).fill('Laptop')
    await press('Create key')
    await press('Copy: Key')
    await page.getByText('Copied').waitFor()
    const wire = server.wire(await page.evaluate(() => navigator.clipboard.readText()))
    const buy = () => wire.call('buy_note', { price: 3, maxCredits: 3 })
    expect((await buy()).output).toHaveProperty('noteId')

    await page.reload()
    expect(await page.content()).not.toMatch(/lintel_[\da-f]{48}/)
    expect(await server.keys.list({ account })).toHaveLength(1)

    await page.getByLabel('Manage Laptop').click()
    await page.getByRole('listitem').getByLabel('Daily credit limit').fill('4')
    await press('Save limit')
    await page.getByText('3 of 4 credits').waitFor()
    expect((await buy()).code).toBe('daily_limit')

    await page.getByLabel('Manage Laptop').click()
    await press('Revoke key')
    await page.getByText('The key is revoked').waitFor()
    expect((await buy()).status).toBe(401)
  })

  test("a form works where a host app's security headers replace the page's", async () => {
    await signIn()
    await page.route('**/settings/keys', async (route) => {
      if (route.request().method() !== 'GET') return route.continue()
      const response = await route.fetch()
      return route.fulfill({ response, headers: { ...response.headers(), 'referrer-policy': 'no-referrer' } })
    })
    await page.reload()
    await page.getByLabel('Name', { exact: true }).fill('Laptop')
    await press('Create key')
    await expect.poll(() => server.keys.list({ account }), { timeout: 5000 }).toHaveLength(1)
  })

  test('Back does not show a new key from the back/forward cache', async () => {
    const caching = await launchChromium({ keepsPages: true })
    onTestFinished(() => caching.close())
    const tab = await caching.newPage()
    await tab.goto((await server.accounts.link(account)).url)
    await tab.getByLabel('Name', { exact: true }).fill('Laptop')
    await tab.getByRole('button', { name: 'Create key' }).click()
    const token = await tab.locator('#token').textContent()
    await tab.goto(`${server.origin}/docs`)
    await tab.evaluate(() => history.back())
    const shown = () => tab.evaluate(() => document.body.textContent).catch(() => '')
    await expect.poll(shown, SOON).toContain('Create a key')
    expect(await shown()).not.toContain(token)
  })

  test('one key among many is found and revoked without JavaScript', async () => {
    const wanted = await server.key(account, { name: 'Old laptop' })
    await crowd(server.sql, (await server.accounts.get(account)).id, { keys: 60, days: 0 })
    await page.close()
    page = await browser.newPage({ javaScriptEnabled: false })
    await signIn()
    expect(await page.getByText('Old laptop').count()).toBe(0)
    await page.getByLabel('Find a key or an app').fill('laptop')
    await press('Find')
    await page.getByLabel('Manage Old laptop').click()
    await press('Revoke key')
    await page.getByText('No working key matches').waitFor()
    expect((await wanted.ping()).status).toBe(401)
  })

  test('an app on another site is allowed, after a sign-in on the way', async () => {
    let destination = null
    // The callback redirects once more, as hosted apps do. `localhost` is another site than 127.0.0.1.
    const site = await serveLocally((request, response) => {
      const { pathname, search } = new URL(request.url, site.origin)
      if (pathname === '/callback') response.writeHead(302, { location: `${site.origin}/done${search}` }).end()
      else response.writeHead(200, { 'content-type': 'text/html' }).end(`<a href="${destination}">Go</a>`)
    })
    async function arriveFromSite(url) {
      destination = url
      await page.goto(`http://localhost:${site.port}/`)
      await page.getByRole('link', { name: 'Go' }).click()
    }
    try {
      const app = await App.register(fetch, server.origin, {
        redirect_uris: [`http://localhost:${site.port}/callback`],
      })
      await arriveFromSite(app.authorizationUrl())
      await page.getByText('lintel accounts link').waitFor()
      await arriveFromSite((await server.accounts.link(account)).url)
      await page.getByLabel('Write notes').uncheck()
      await press('Allow')
      await page.waitForURL(/\/done/)
      expect(await app.redeem(new URL(page.url()).searchParams.get('code'))).toMatchObject({ scope: 'notes:read' })

      await arriveFromSite(app.authorizationUrl())
      await press('Deny')
      await page.waitForURL(/\/done\?error=access_denied/)
    } finally {
      site.close()
    }
  })

  describe('on a phone, 100 ms away', () => {
    const button = (name) => page.getByRole('button', { name, exact: true })
    let site = null
    beforeAll(async () => {
      site = await serveLocally((_request, response) => response.end('Back in the app'))
    })
    afterAll(() => site?.close())
    beforeEach(async () => {
      await signIn()
      await onPhone(page)
    })
    const register = () => App.register(fetch, server.origin, { redirect_uris: [`${site.origin}/callback`] })

    async function redeemed(app) {
      await page.getByText('Back in the app').waitFor()
      const { access_token } = await app.redeem(new URL(page.url()).searchParams.get('code'))
      return (await server.wire(access_token).call('whoami')).output
    }

    test.each([50, 170])('two clicks on Allow, %i ms apart, connect the app, and Back says so', async (gapMs) => {
      const app = await register()
      await page.goto(app.authorizationUrl())
      await clickTwice(button('Allow'), gapMs)
      expect(await redeemed(app)).toMatchObject({ account })
      await page.goBack()
      await page.getByText('The app is connected').waitFor()
    })

    test('two clicks on Create key make one key, and show it', async () => {
      await page.getByLabel('Name', { exact: true }).fill('Laptop')
      await clickTwice(button('Create key'), 60)
      const token = await page.locator('#token').textContent()
      expect(await isOnScreen(page.locator('#token'))).toBe(true)
      expect((await server.wire(token).ping()).status).toBe(200)
      expect(await server.keys.list({ account })).toHaveLength(1)
    })

    test('without JavaScript, mistakes are at their fields, and a reload makes no second key', async () => {
      await page.close()
      page = await browser.newPage({ javaScriptEnabled: false })
      await signIn()
      await onPhone(page)
      const limit = page.getByLabel('Daily credit limit')
      await page.getByLabel('Expires').selectOption('30')
      await limit.fill('ten')
      for (const box of await page.getByRole('checkbox').all()) await box.uncheck()
      await press('Create key')
      await expect
        .poll(() => page.locator('form .mistake').allTextContents(), SOON)
        .toEqual(
          ['Give the key a name', 'whole number', 'at least one scope'].map((words) => expect.stringContaining(words)),
        )
      await expect.poll(() => isOnScreen(page.locator('#name-mistake')), SOON).toBe(true)
      expect([await limit.inputValue(), await page.getByLabel('Expires').inputValue()]).toEqual(['ten', '30'])

      await page.getByLabel('Name', { exact: true }).fill('Laptop')
      await limit.fill('10')
      await page.getByLabel('Read your notes').check()
      await press('Create key')
      const token = await page.locator('#token').textContent()
      await page.reload()
      expect(await page.locator('#token').textContent()).toBe(token)
      expect(await server.keys.list({ account })).toHaveLength(1)
    })

    test('a bad limit stays in its open panel, and a stale form leads on when it is reloaded', async () => {
      await server.key(account, { name: 'Laptop' })
      await page.reload()
      await page.getByLabel('Manage Laptop').click()
      const limit = page.getByRole('listitem').getByLabel('Daily credit limit')
      await limit.fill('1e3')
      await press('Save limit')
      await expect.poll(() => isOnScreen(page.getByText('must be a whole number')), SOON).toBe(true)
      expect(await limit.inputValue()).toBe('1e3')

      await page.request.get((await server.accounts.link(account)).url)
      await press('Save limit')
      await page.getByText('That form was not accepted').waitFor()
      await page.waitForLoadState()
      expect((await page.reload()).status()).toBe(200)
      await page.getByLabel('Manage Laptop').waitFor()
    })

    test('consent goes on as another account, and Enter means Allow', async () => {
      const app = await register()
      await page.goto(app.authorizationUrl())
      await press('Use another account')
      await button('Cancel and return to the app').waitFor()
      await page.goto((await server.accounts.link(account, { user: 'bob' })).url)
      await page.getByLabel('Daily credit limit').press('Enter')
      expect(await redeemed(app)).toMatchObject({ user: 'bob' })
    })

    test('the docs lead to each tool, back to their contents, and to the contract', async () => {
      await page.goto(`${server.origin}/docs`)
      const contents = page.getByRole('navigation', { name: 'On this page' })
      const shown = await contents.getByRole('link').allTextContents()
      expect(shown).toEqual(expect.arrayContaining(Object.keys(server.runtime.definition.tools)))
      const broken = () => [...document.links].filter(({ hash }) => hash && !document.getElementById(hash.slice(1)))
      expect(await page.evaluate(broken)).toEqual([])

      await contents.getByRole('link', { name: 'buy_note', exact: true }).click()
      expect(await isOnScreen(page.getByRole('heading', { name: 'buy_note', exact: true }))).toBe(true)
      const back = page.getByRole('link', { name: 'Contents', exact: true })
      expect(await isOnScreen(back)).toBe(true)
      await back.click()
      expect(await isOnScreen(contents.getByRole('link').first())).toBe(true)

      const contract = await page.getByRole('link', { name: 'the contract' }).getAttribute('href')
      expect(await (await fetch(server.origin + contract)).json()).toHaveProperty('tools.buy_note')
    })
  })

  test('no page is wider than a phone, and every field has a label', async () => {
    const name = 'W'.repeat(100)
    await (await server.key(account, { name })).call('buy_note', { price: 3, maxCredits: 3 })
    const app = await App.register(fetch, server.origin, {
      client_name: name,
      redirect_uris: [`https://app.example/${name}`],
    })
    await page.setViewportSize({ width: 320, height: 640 })
    await signIn()
    for (const url of [`${server.origin}/settings/keys`, `${server.origin}/docs`, app.authorizationUrl()]) {
      await page.goto(url)
      const found = await page.evaluate(() => ({
        width: document.documentElement.scrollWidth,
        unlabelled: [...document.querySelectorAll('input:not([type=hidden]), select')].filter(
          (field) => !field.labels.length,
        ),
      }))
      expect(found, url).toEqual({ width: 320, unlabelled: [] })
    }
  })
})
