import { expect, test } from 'vitest'
import { author, useSlideshowServer } from './test-support/harness.js'
import { claiming, noise } from './test-support/pictures.js'

const server = useSlideshowServer()

const encoded = (format) => noise(300, 200).toFormat(format).toBuffer()
const [png, jpeg, webp, gif] = await Promise.all(['png', 'jpeg', 'webp', 'gif'].map(encoded))
const cutShort = (bytes) => bytes.subarray(0, Math.floor(bytes.length * 0.9))
const SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><rect width="9" height="9"/></svg>'
const UNREADABLE = ['invalid_image', 'invalid_image_data', /PNG, JPEG or WebP/]
const TOO_LARGE = ['image_too_large', 'image_data_too_large']

test.each([
  ['text', Buffer.from('not a picture'), ...UNREADABLE],
  ['an SVG', Buffer.from(SVG), ...UNREADABLE],
  ['a GIF', gif, ...UNREADABLE],
  ['a PNG cut short', cutShort(png), ...UNREADABLE],
  ['a JPEG cut short', cutShort(jpeg), ...UNREADABLE],
  ['a WebP cut short', cutShort(webp), ...UNREADABLE],
  ['too many pixels', await claiming(10_000, 5001), ...TOO_LARGE, /10000 by 5001.*50 megapixels/],
  ['too long a side', await claiming(16_001, 1), ...TOO_LARGE, /16000 pixels a side/],
  ['a decompression bomb', await claiming(100_000, 100_000), ...TOO_LARGE, /100000 by 100000/],
])('%s is refused, uploaded or inline', async (_name, body, uploadCode, inlineCode, pattern) => {
  const { ok, call, balance } = await author(server)
  const { uploadUrl } = await ok('create_upload', { contentType: 'image/png' })
  const response = await fetch(uploadUrl, { method: 'PUT', body })
  const { error } = await response.json()
  expect([response.status, error.data.code, error.message]).toEqual([422, uploadCode, expect.stringMatching(pattern)])
  expect((await fetch(uploadUrl, { method: 'PUT', body: png })).status).toBe(204)

  const slides = [{ title: 'Fine' }, { title: 'Not', imageData: body.toString('base64') }]
  expect((await call('estimate_cost', { slides })).code).toBe(inlineCode)
  const { code, sentence } = await call('create_slideshow', { title: 'T', slides, maxCredits: 3 })
  expect([code, sentence]).toEqual([inlineCode, expect.stringMatching(pattern)])
  expect(sentence).toContain('slide 2')
  expect(await balance()).toBe(100)
})

test('each format is taken, however it is named or encoded', async () => {
  const { ok, upload } = await author(server)
  const slides = [
    { imageId: await upload(jpeg, 'image/jpeg') },
    { imageId: await upload(webp, 'image/webp') },
    { imageId: await upload(jpeg, 'image/png') },
    { imageData: `data:image/jpeg;base64,${jpeg.toString('base64')}` },
    { imageData: webp.toString('base64').replace(/.{76}/g, '$&\n') },
  ].map((slide) => ({ title: 'Picture', ...slide }))
  expect((await ok('create_slideshow', { title: 'T', slides, maxCredits: 10 })).creditsSpent).toBe(10)
})

test('an image is usable once its one PUT has arrived', async () => {
  const { ok, call, create } = await author(server)
  const { imageId, uploadUrl } = await ok('create_upload', { contentType: 'image/png' })
  const slide = { title: 'Early', imageId }
  const change = { ...slide, slideshowId: await create(), position: 1, maxCredits: 2 }
  expect((await call('estimate_cost', { slides: [slide] })).code).toBe('image_not_uploaded')
  expect((await call('update_slide', change)).code).toBe('image_not_uploaded')
  expect((await ok('list_images')).images).toMatchObject([{ imageId, uploaded: false, bytes: 0 }])

  const posted = await fetch(uploadUrl, { method: 'POST', body: png })
  expect((await posted.json()).error.message).toContain('takes one PUT')
  const put = async (body) => (await fetch(uploadUrl, { method: 'PUT', body })).status
  expect([await put(Buffer.alloc(0)), await put(png), await put(png)]).toEqual([422, 204, 404])
  expect((await ok('list_images')).images).toMatchObject([{ imageId, uploaded: true, bytes: png.length }])
  expect((await call('update_slide', { ...change, imageData: jpeg.toString('base64') })).code).toBe('two_images')
  expect((await ok('update_slide', change)).creditsSpent).toBe(2)
})
