import { expect, test } from 'vitest'
import { useNotesServer } from '../../test-support/notes.js'
import { rpc, toolCall } from '../../test-support/wire.js'

const perAccount = { counts: 'calls', per: 'account', max: 5 }
const server = useNotesServer({
  overlay: {
    http: { rateLimitHeaders: true },
    limits: {
      reads: { ...perAccount, tools: ['get_note'], period: 'month' },
      watched: { ...perAccount, max: 1, window: '1m', enforce: false },
    },
  },
})

const namesIn = (header) => [...header.matchAll(/"([^"]+)";[qr]=/g)].map(([, name]) => name)
const withoutWaits = ({ headers }) => [headers['ratelimit-policy'], headers.ratelimit.replace(/;t=\d+/g, ';t')]

test('an answer names the enforced limits that its request counts under', async () => {
  const caller = await server.caller()
  const ofPing = namesIn((await caller.ping()).headers.ratelimit)
  expect(ofPing).toEqual(['key-messages', 'account-messages'])
  const { headers } = await caller.post([rpc('ping'), toolCall('get_note', {}, 2), toolCall('get_note', {}, 3)])
  expect([namesIn(headers.ratelimit), namesIn(headers['ratelimit-policy'])]).toEqual(
    Array(2).fill([...ofPing, 'reads']),
  )
  const now = new Date()
  const days = new Date(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() + 1, 0)).getUTCDate()
  expect(headers['ratelimit-policy']).toContain(`"reads";q=5;w=${days * 86_400}`)
  expect(headers.ratelimit).toContain('"reads";r=3;t=')
})

test("they are the same for another account's id as for one that never existed", async () => {
  const [owner, one, another] = [await server.caller(), await server.caller(), await server.caller()]
  const { noteId } = (await owner.call('create_note', { text: 'Mine' })).output
  const replies = [
    await one.call('get_note', { noteId }),
    await another.call('get_note', { noteId: crypto.randomUUID() }),
  ]
  expect(replies.map(({ code }) => code)).toEqual(['not_found', 'not_found'])
  expect(withoutWaits(replies[0])).toEqual(withoutWaits(replies[1]))
})

test('a reply that streams has them too', async () => {
  const call = rpc('tools/call', {
    name: 'create_note',
    arguments: { text: 'A', script: ['progress:1'] },
    _meta: { progressToken: 1 },
  })
  const { headers } = await (await server.caller()).post(call)
  expect(headers).toMatchObject({
    'content-type': expect.stringContaining('event-stream'),
    ratelimit: expect.any(String),
  })
})
