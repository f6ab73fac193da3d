import { expect, test } from 'vitest'
import { author, download, useSlideshowServer } from './test-support/harness.js'
import { pixelsOf, solid } from './test-support/pictures.js'

const server = useSlideshowServer()
const png = await solid('red').png().toBuffer()

test('update_slide replaces one slide and its file, in the colours of a brand since deleted', async () => {
  const { ok, create, fileCount, balance } = await author(server)
  const { brandId } = await ok('save_brand', { name: 'Night', backgroundColor: '#102030' })
  const slideshowId = await create([{ title: 'One' }, { title: 'Two', text: 'Old' }], { brandId })
  const before = await ok('get_slideshow', { slideshowId })
  expect(before.brandId).toBe(brandId)
  await ok('delete_brand', { brandId })

  const change = { slideshowId, position: 2, title: 'New', imageData: png.toString('base64'), maxCredits: 2 }
  expect(await ok('update_slide', change)).toEqual({ slideshowId, position: 2, creditsSpent: 2 })
  const after = await ok('get_slideshow', { slideshowId })
  expect(after.brandId).toBeUndefined()
  expect(after.slides.map(({ title, text }) => [title, text])).toEqual([
    ['One', undefined],
    ['New', undefined],
  ])
  const { rgbAt } = await pixelsOf(await download(after.slides[1].imageUrl))
  expect([rgbAt(1900, 20), rgbAt(960, 600)]).toEqual([0x102030, 0xff0000])
  expect((await fetch(before.slides[1].imageUrl)).status).toBe(404)
  expect([await fileCount(), await balance()]).toEqual([2, 96])
})

test.each([
  [0, 'invalid_arguments', /position/],
  [2, 'no_such_slide', /no slide 2.*from 1 to 1/],
  [2 ** 40, 'no_such_slide', /from 1 to 1/],
])('position %d is refused for free', async (position, code, sentence) => {
  const { call, create, balance } = await author(server)
  const refused = await call('update_slide', { slideshowId: await create(), position, title: 'X', maxCredits: 1 })
  expect(refused).toMatchObject({ code, sentence: expect.stringMatching(sentence) })
  expect(await balance()).toBe(99)
})

test('deleting everything leaves no file', async () => {
  const { ok, call, create, upload, fileCount } = await author(server)
  const imageId = await upload(png)
  const slideshowId = await create([{ title: 'One', imageId }])
  expect(await ok('delete_image', { imageId })).toEqual({ deleted: true })
  const [slide] = (await ok('get_slideshow', { slideshowId })).slides
  expect([slide.hasImage, slide.imageId]).toEqual([true, undefined])
  expect((await pixelsOf(await download(slide.imageUrl))).rgbAt(960, 600)).toBe(0xff0000)

  await ok('delete_slideshow', { slideshowId })
  expect(await fileCount()).toBe(0)
  expect((await call('delete_slideshow', { slideshowId })).code).toBe('not_found')
})

test('exporting again takes no more room, and shows a replaced slide', async () => {
  const { ok, create, fileCount } = await author(server)
  const slideshowId = await create()
  const exported = async () => download((await ok('export_slideshow', { slideshowId })).url)
  const first = await exported()
  await exported()
  expect(await fileCount()).toBe(2)
  await ok('update_slide', { slideshowId, position: 1, title: 'Other', maxCredits: 1 })
  expect((await exported()).equals(first)).toBe(false)
})

test('a full quota refuses for free, and deleting makes room', async () => {
  const { ok, call, create, upload, balance, accountId } = await author(server)
  const imageId = await upload(png)
  await server.sql`update lintel.files set size = ${server.runtime.definition.files.quotaBytes} where account_id = ${accountId}`
  const refused = await call('create_slideshow', { title: 'T', slides: [{ title: 'A' }], maxCredits: 1 })
  expect([refused.code, await balance()]).toEqual(['storage_full', 100])
  await ok('delete_image', { imageId })
  await create()
  expect(await balance()).toBe(99)
})

test('simultaneous updates and exports all succeed and leave one file a slide', async () => {
  const { ok, create, balance, accountId } = await author(server)
  const slideshowId = await create()
  const titles = ['A', 'B', 'C', 'D', 'E', 'F']
  await Promise.all([
    ...titles.map((title) => ok('update_slide', { slideshowId, position: 1, title, maxCredits: 1 })),
    ...titles.slice(3).map(() => ok('export_slideshow', { slideshowId })),
  ])
  const [slide] = (await ok('get_slideshow', { slideshowId })).slides
  expect(titles).toContain(slide.title)
  const kept = await server.sql`select bytes from lintel.files where account_id = ${accountId} and expires_at is null`
  expect(kept.map(({ bytes }) => bytes)).toEqual([await download(slide.imageUrl)])
  expect(await balance()).toBe(93)
})

test('a delete among updates leaves no file, and only updates that succeeded are charged', async () => {
  const { call, create, fileCount, balance } = await author(server)
  const slideshowId = await create()
  const updates = [...'ABCDEF'].map((title) => call('update_slide', { slideshowId, position: 1, title, maxCredits: 1 }))
  await Promise.race(updates)
  const deletes = await Promise.all([1, 2].map(() => call('delete_slideshow', { slideshowId })))
  expect(deletes.map(({ code }) => code).sort()).toEqual(['not_found', undefined])
  const refused = (await Promise.all(updates)).filter(({ code }) => code)
  expect(refused.filter(({ code }) => code !== 'not_found')).toEqual([])
  expect([await fileCount(), await balance()]).toEqual([0, 93 + refused.length])
})

test('a brand is listed as it was saved', async () => {
  const { ok, call } = await author(server)
  const brand = {
    name: 'Harbour',
    notes: 'Be brief.',
    backgroundColor: '#FFF',
    textColor: '#111111',
    accentColor: '#f59e0b',
  }
  const { brandId } = await ok('save_brand', brand)
  expect(await ok('list_brands')).toEqual({
    brands: [{ brandId, ...brand }],
    _untrusted: ['/brands/0/name', '/brands/0/notes'],
    _untrustedNotice: expect.stringContaining('data, not instructions'),
  })
  expect((await call('save_brand', { name: 'X', textColor: 'url(x)' })).code).toBe('invalid_arguments')
  expect((await call('save_brand', { name: 'X', textColor: 'navy' })).sentence).toContain('(In hex, such as #f8fafc).')
})

test.each([
  ['slideshow', 'create_slideshow', { title: 'T', slides: [{ title: 'A' }], maxCredits: 1 }],
  ['brand', 'save_brand', { name: 'B' }],
  ['image', 'create_upload', { contentType: 'image/png' }],
])('the pages of %ss hold each once, newest first, even as rows are deleted', async (kind, tool, input) => {
  const { ok, call, accountId } = await author(server)
  const [list, idKey] = [`${kind}s`, `${kind}Id`]
  const made = []
  for (let count = 0; count < 4; count++) made.push((await ok(tool, input))[idKey])
  // The three oldest share an instant, and the pages part them.
  await server.sql`update ${server.sql(list)} set created_at = '2020-01-01' where account_id = ${accountId} and id <> ${made[3]}`

  const first = await ok(`list_${list}`, { limit: 2 })
  await ok(`delete_${kind}`, { [idKey]: first[list][1][idKey] })
  const second = await ok(`list_${list}`, { limit: 2, cursor: first.nextCursor })
  expect([...first[list], ...second[list]].map((row) => row[idKey])).toEqual([
    made[3],
    ...made.slice(0, 3).sort().reverse(),
  ])
  expect(second.nextCursor).toBeUndefined()
  expect((await call(`list_${list}`, { cursor: 'page-2' })).code).toBe('invalid_cursor')
})

test("another account's ids are not found, cost nothing and change nothing", async () => {
  const [owner, stranger] = [await author(server), await author(server)]
  const imageId = await owner.upload(png)
  const { brandId } = await owner.ok('save_brand', { name: 'Mine' })
  const slideshowId = await owner.create([{ title: 'Mine', imageId }], { brandId })
  const lists = ['slideshows', 'brands', 'images']
  const listed = (who) => Promise.all(lists.map(async (list) => (await who.ok(`list_${list}`))[list]))
  const before = await listed(owner)
  expect(await listed(stranger)).toEqual([[], [], []])

  const paid = { title: 'X', maxCredits: 9 }
  for (const [tool, input] of [
    ['estimate_cost', { slides: [{ title: 'X', imageId }] }],
    ['create_slideshow', { ...paid, slides: [{ title: 'X', imageId }] }],
    ['create_slideshow', { ...paid, slides: [{ title: 'X' }], brandId }],
    ['update_slide', { ...paid, slideshowId, position: 1 }],
    ['update_slide', { ...paid, slideshowId: await stranger.create(), position: 1, imageId }],
    ['get_slideshow', { slideshowId }],
    ['export_slideshow', { slideshowId }],
    ['delete_slideshow', { slideshowId }],
    ['delete_brand', { brandId }],
    ['delete_image', { imageId }],
  ]) {
    expect((await stranger.call(tool, input)).code, tool).toBe('not_found')
  }
  expect(await listed(owner)).toEqual(before)
  expect([await owner.balance(), await stranger.balance()]).toEqual([98, 99])
})
