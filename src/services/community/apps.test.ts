import { Client as ClientV2, StreamableHTTPClientTransport as TransportV2 } from '@modelcontextprotocol/client'
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js'
import { StreamableHTTPClientTransport as TransportV1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { expect, test } from 'vitest'
import { App, allow, sdkCredentials } from '../../web/test-support/app.js'
import { signedIn } from '../../web/test-support/visitor.js'
import { join, useCommunity } from './test-support/community.js'

const server = useCommunity()
const THREAD = { title: 'Title', body: 'Body' }

/** An official client whose member allowed it only to read. */
async function reader(Client, Transport) {
  const { visitor } = await signedIn(server, (await join(server)).account)
  const authProvider = sdkCredentials('http://127.0.0.1:8976/callback')
  const newTransport = () => new Transport(new URL(server.url), { authProvider })
  const newClient = () => new Client({ name: 'test', version: '1' })
  async function consent(scopes) {
    const { left } = await allow(visitor, await visitor.open(authProvider.kept.authorizationUrl), { scopes })
    await newTransport().finishAuth(Transport === TransportV1 ? left.searchParams.get('code') : left.searchParams)
  }
  await expect(newClient().connect(newTransport())).rejects.toThrow(/Unauthorized/i)
  await consent('read')
  const client = newClient()
  await client.connect(newTransport())
  return { visitor, consent, post: () => client.callTool({ name: 'start_thread', arguments: THREAD }) }
}

test('SDK 2.x asks the member for more by itself', async () => {
  const { consent, post } = await reader(ClientV2, TransportV2)
  await expect(post()).rejects.toThrow(/Unauthorized/i)
  await consent(['read', 'act'])
  expect((await post()).structuredContent).toHaveProperty('threadId')
})

test('SDK 1.x, which only refreshes, is told each time what the member can do, and that works', async () => {
  const { visitor, consent, post } = await reader(ClientV1, TransportV1)
  let sentence = ''
  for (const _ of [1, 2]) {
    const { isError, content } = await post()
    sentence = content[0].text
    expect([isError, sentence]).toEqual([
      true,
      expect.stringMatching(/^This app lacks the scope act, which start_thread/),
    ])
    expect(sentence).not.toMatch(/\bkey\b/)
  }

  const page = await visitor.open(/disconnect it at (\S+)/.exec(sentence)[1])
  await visitor.submit(page, page.html.match(/[^"]+\/revoke/g).at(-1))
  await expect(post()).rejects.toThrow(/Unauthorized/i)
  await consent(['read', 'act'])
  expect((await post()).structuredContent).toHaveProperty('threadId')
})

test("an app's token is challenged every time, and a key never", async () => {
  const member = await join(server, { scopes: ['read'] })
  const { visitor } = await signedIn(server, member.account)
  const app = await App.register(fetch, server.origin)
  const { access_token } = await app.connect(visitor, { parameters: { scope: 'read' } })
  for (const tool of ['start_thread', 'cast_vote']) {
    const { status, headers } = await server.wire(access_token).call(tool, {})
    expect([status, headers['www-authenticate']]).toEqual([403, expect.stringContaining('scope="act read"')])
  }
  const sentence = expect.stringMatching(/^This key lacks.*for a key that has that scope/)
  expect(await member.call('start_thread', THREAD)).toMatchObject({ status: 200, sentence })
})

test('the docs show the instructions as a list', async () => {
  const html = await (await fetch(`${server.origin}/docs`)).text()
  expect(html.match(/<ul>\n<li>Call on demand[^<]*<\/li>\n<li>Read before acting/g)).toHaveLength(2)
  expect(html).not.toMatch(/<p>- /)
})
