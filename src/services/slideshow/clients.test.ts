import { PDFDocument } from 'pdf-lib'
import { expect, test } from 'vitest'
import { definition } from '../../../generated/slideshow/definition.js'
import { REAL_CLIENTS } from '../../test-support/clients.js'
import { toolCall } from '../../test-support/wire.js'
import { author, download, useSlideshowServer } from './test-support/harness.js'
import { pixelsOf, solid } from './test-support/pictures.js'

const server = useSlideshowServer()

test.each(REAL_CLIENTS)('$name uploads, prices, creates, reads and downloads', async ({ connect }) => {
  const { token } = await server.caller({ credits: 10 })
  const { client, call } = await connect(server.url, token)
  const output = async (...args) => (await call(...args)).structuredContent

  const { imageId, uploadUrl } = await output('create_upload', { contentType: 'image/png' })
  const body = await solid('#00ff00').png().toBuffer()
  expect((await fetch(uploadUrl, { method: 'PUT', headers: { 'content-type': 'image/png' }, body })).status).toBe(204)

  const slides = [
    { title: 'Hello', text: 'World' },
    { title: 'Green', imageId },
  ]
  expect(await output('estimate_cost', { slides })).toEqual({ credits: 3 })

  const heard = []
  const onprogress = ({ progress, total }) => heard.push([progress, total])
  const made = await output('create_slideshow', { title: 'Année / 2027', slides, maxCredits: 3 }, { onprogress })
  expect(made).toMatchObject({ slideCount: 2, creditsSpent: 3 })
  // A client may drop the last notification when the result arrives with it.
  expect(heard[0]).toEqual([1, 2])
  expect(await output('get_credits')).toEqual({
    balance: 7,
    held: 0,
    dailyLimit: 500,
    usedToday: 3,
    trialEndsAt: null,
  })

  const { slideshowId } = made
  const read = await output('get_slideshow', { slideshowId })
  expect(read.slides).toMatchObject([
    { position: 1, title: 'Hello', text: 'World', hasImage: false },
    { position: 2, title: 'Green', hasImage: true, imageId },
  ])
  expect(read._untrusted.toSorted()).toEqual(['/slides/0/text', '/slides/0/title', '/slides/1/title', '/title'])
  expect((await pixelsOf(await download(read.slides[1].imageUrl))).rgbAt(960, 600)).toBe(0x00ff00)

  const response = await fetch((await output('export_slideshow', { slideshowId })).url)
  expect(response.headers.get('content-type')).toBe('application/pdf')
  expect(response.headers.get('content-disposition')).toContain('Ann%C3%A9e-2027.pdf')
  const pdf = await PDFDocument.load(await response.arrayBuffer())
  expect([pdf.getPageCount(), pdf.getTitle()]).toEqual([2, 'Année / 2027'])
  await client.close()
})

test('the published contract has the promised limits and scopes', async () => {
  const contract = await (await fetch(`${server.origin}/.well-known/lintel-contract.json`)).json()
  expect(contract).toMatchObject({
    name: 'slideshow-mcp',
    missingScope: 'http',
    http: { maxBodyBytes: 256 * 1024, maxBatch: 10, accept: 'strict' },
  })
  const perMinute = { counts: 'messages', window: expect.stringMatching(/^(60s|1m)$/), refusal: 'http' }
  expect(Object.entries(contract.limits)).toMatchObject([
    ['key-messages', { ...perMinute, per: 'key', max: 120 }],
    ['account-messages', { ...perMinute, per: 'account', max: 240 }],
  ])
  expect(definition.files.maxBytes).toBe(10 * 1024 * 1024)
  for (const [name, { scopes }] of Object.entries(contract.tools)) {
    expect(scopes, name).toEqual([/^(get|list|estimate|export)_/.test(name) ? 'slides:read' : 'slides:write'])
  }
})

test('a body that is too large is pointed to create_upload', async () => {
  const { post } = await author(server)
  const slides = [{ title: 'Big', imageData: 'A'.repeat(256 * 1024) }]
  const { status, json } = await post(toolCall('estimate_cost', { slides }))
  expect([status, json.error.message]).toEqual([413, expect.stringMatching(/256 KiB.*create_upload/)])
})

test('a reading key exports but does not create', async () => {
  const owner = await author(server)
  const slideshowId = await owner.create()
  const reader = await server.key(owner.account, { scopes: ['slides:read'] })
  expect((await reader.call('export_slideshow', { slideshowId })).output.url).toContain('/files/')
  const refused = await reader.call('create_slideshow', { title: 'No', slides: [{ title: 'No' }], maxCredits: 1 })
  expect(refused).toMatchObject({ status: 403, code: 'insufficient_scope' })
})

test("get_credits shows the key's daily limit and the trial's end", async () => {
  const { ok } = await author(server, { dailyCredits: 5, trialEndsAt: '2999-01-02T03:04:05Z' })
  expect(await ok('get_credits')).toMatchObject({ dailyLimit: 5, trialEndsAt: '2999-01-02T03:04:05.000Z' })
})
