import fc from 'fast-check'
import { PDFDocument } from 'pdf-lib'
import { expect, test } from 'vitest'
import { noise, pixelsOf, solid } from '../test-support/pictures.js'
import { CONTENT } from './layout.js'
import { renderPdf } from './pdf.js'
import { inTurn, step } from './queue.js'
import { renderSlide } from './slide.js'
import { paragraphsOf } from './text.js'
import { themeOf } from './theme.js'

const { signal } = new AbortController()
const deck = {
  title: 'Deck',
  slideCount: 9,
  colors: { backgroundColor: '#fff', textColor: '#000', accentColor: '#00f' },
}
const render = (slide) => renderSlide({ deck, position: 2, title: 'Title', ...slide }, signal)
const drawn = async (slide) => pixelsOf(await render(slide))
const isInk = (rgb) => rgb !== 0xffffff
const BOTTOM = CONTENT.top + CONTENT.height
const RIGHT = CONTENT.left + CONTENT.width
const red = await solid('red').png().toBuffer()

test.each([
  ['prose', { text: 'Words that go on and on. '.repeat(80) }],
  ['unbroken words', { title: 'W'.repeat(200), text: 'W'.repeat(2000) }],
  ['a thousand lines', { text: 'a\n'.repeat(1000) }],
  ['a long list beside a picture', { text: '- An item of a list\n'.repeat(30), picture: red }],
  ['a long heading over a picture', { title: 'Heading '.repeat(25), picture: red }],
  ['Chinese', { title: '标题'.repeat(100), text: '很长的句子'.repeat(400) }],
  ['Arabic', { title: 'عنوان', text: 'نص طويل جدا '.repeat(160) }],
])('%s stays within the margins, and its end is shown', async (_name, slide) => {
  const png = await render(slide)
  const { count, width, height } = await pixelsOf(png)
  expect([width, height]).toEqual([1920, 1080])
  const margins = [
    { left: 50, right: CONTENT.left - 8 },
    { left: RIGHT + 8, right: 1870 },
    { left: 50, right: 1870, bottom: CONTENT.top - 8 },
    { left: 50, right: 1870, top: BOTTOM + 8, bottom: BOTTOM + 40 },
  ]
  expect(margins.map((margin) => count(isInk, margin))).toEqual([0, 0, 0, 0])
  const field = slide.text ? 'text' : 'title'
  const otherEnd = await render({ ...slide, [field]: slide[field].trim().replace(/.$/, '#') })
  expect(otherEnd.equals(png)).toBe(false)
})

// A missing glyph is drawn as a box or as nothing, either way the same for every character.
test.each([
  'éñ',
  'ệữ',
  'λΩ',
  'жЯ',
  '汉语',
  '體灣',
  'あカ',
  '한글',
  'بج',
  'אש',
  'कह',
  'কহ',
  'கழ',
  'กฮ',
  'Աֆ',
  'აჰ',
  '🎉🚀',
  '→≤',
])('the characters %s have glyphs', async (pair) => {
  const [first, second] = await Promise.all([...pair].map((title) => render({ title })))
  expect(first.equals(second)).toBe(false)
})

test('right-to-left text starts at the right, and Arabic letters join', async () => {
  const content = { top: CONTENT.top, bottom: BOTTOM, left: CONTENT.left, right: RIGHT }
  const joined = await drawn({ title: 'ببببب' })
  expect(joined.count(isInk, { ...content, right: 960 })).toBe(0)
  const apart = await drawn({ title: [...'ببببب'].join('\u200c') })
  const beyondJoined = { ...content, right: RIGHT - 400 }
  expect([joined.count(isInk, beyondJoined) > 0, apart.count(isInk, beyondJoined) > 0]).toEqual([false, true])
})

test.each([
  ['<b>x</b>', '<strong>x</strong>'],
  ['&amp;', '&'],
  ['**x**', '__x__'],
])('markup stays text: %s is not %s', async (first, second) => {
  expect((await render({ text: first })).equals(await render({ text: second }))).toBe(false)
})

test('line endings and decomposed accents make no difference', async () => {
  expect((await render({ text: 'e\u0301\r\n-\tb\r\n' })).equals(await render({ text: 'é\n- b' }))).toBe(true)
})

test.each([
  ['- a\n  - b\n    - c\n  - d\n- e', [0, 1, 2, 1, 0]],
  ['1. a\r\n\t- b\r\n\r\n\t\t- c\r\n2. d', [0, 1, 2, 0]],
  ['\n    - a\n    - b\n        - c', [0, 0, 1]],
  ['- a\n - b\n- c', [0, 0, 0]],
  ['a\n  b\n    c\n      d\n        e\n          f', [0, 1, 2, 3, 4, 4]],
])('the lines of %j have the depths %j', (text, depths) => {
  expect(paragraphsOf(text).map(({ depth }) => depth)).toEqual(depths)
})

test.each([
  ['a', { left: CONTENT.left, right: CONTENT.left + 50 }],
  ['ب', { left: RIGHT - 50, right: RIGHT }],
])('a nested item of %s is set in from the side that its text starts at', async (word, side) => {
  const inkAtSide = async (text) => (await drawn({ title: word, text })).count(isInk, side)
  const alone = await inkAtSide(`- ${word}`)
  expect(await inkAtSide(`- ${word}\n  - ${word}`)).toBe(alone)
  expect(await inkAtSide(`- ${word}\n- ${word}`)).toBeGreaterThan(alone)
})

test('any text renders', async () => {
  const unit = fc.oneof(
    fc.string({ unit: 'binary', maxLength: 1 }),
    fc.constantFrom(...' \n-aبש्कั\u200d\u202e\u2067\ufe0f\u0301👩'),
  )
  const text = fc.string({ unit, maxLength: 60, size: 'max' })
  const renders = fc.asyncProperty(text, text, async (title, text) => {
    expect((await render({ title, text })).subarray(1, 4).toString()).toBe('PNG')
  })
  await fc.assert(renders, { seed: 1, numRuns: 20 })
})

test('a photo is turned upright, and transparency shows the background', async () => {
  const leftHalf = { input: await solid('black', 100, 100).png().toBuffer(), left: 0, top: 0 }
  const sideways = await solid('#808080', 200, 100)
    .composite([leftHalf])
    .withMetadata({ orientation: 6 })
    .jpeg()
    .toBuffer()
  const upright = await drawn({ picture: sideways })
  expect([upright.rgbAt(960, 350), upright.rgbAt(960, 850), upright.rgbAt(600, 600)]).toEqual([0, 0x808080, 0xffffff])

  const clear = await solid({ r: 255, g: 0, b: 0, alpha: 0 }).png().toBuffer()
  const onGreen = await drawn({ picture: clear, deck: { ...deck, colors: { backgroundColor: '#040' } } })
  expect(onGreen.rgbAt(960, 600)).toBe(0x004400)
})

test.each([
  ['grey', () => solid('#808080').toColourspace('b-w').png()],
  ['16-bit', () => solid('#808080').toColourspace('rgb16').png()],
  ['one-pixel', () => solid('#808080', 1, 1).png()],
])('a %s picture keeps its colour', async (_name, make) => {
  expect((await drawn({ picture: await make().toBuffer() })).rgbAt(960, 600)).toBe(0x808080)
})

test('readable brand colours are drawn exactly, and others are made readable', async () => {
  const colors = { backgroundColor: '#0f172a', textColor: '#ffeedd', accentColor: '#f59e0b' }
  const { count } = await drawn({ deck: { ...deck, colors } })
  for (const color of [0x0f172a, 0xffeedd, 0xf59e0b]) expect(count((rgb) => rgb === color)).toBeGreaterThan(2000)

  const linear = (value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4)
  const light = (hex) =>
    Buffer.from(hex.slice(1), 'hex').reduce(
      (sum, byte, at) => sum + linear(byte / 255) * [0.2126, 0.7152, 0.0722][at],
      0.05,
    )
  const color = fc.stringMatching(/^#[0-9a-f]{6}$/)
  const isReadable = fc.property(
    fc.record({ backgroundColor: color, textColor: color, accentColor: color }),
    (brand) => {
      const { background, ...inks } = themeOf(brand)
      for (const [name, ink] of Object.entries(inks)) {
        const ratio = light(ink) / light(background)
        expect(Math.max(ratio, 1 / ratio)).toBeGreaterThanOrEqual(name === 'accent' ? 3 : 4.5)
      }
    },
  )
  fc.assert(isReadable, { seed: 1, numRuns: 300 })
})

test('pages that compress badly still fit their share of the largest file', async () => {
  const page = await noise(1920, 1080).png({ compressionLevel: 0 }).toBuffer()
  const maxBytes = 2 * Math.floor((10 * 1024 * 1024) / 50)
  const pdf = await renderPdf({ title: 'Noise', pageCount: 2, readPage: async () => page, maxBytes }, signal)
  expect(pdf.length).toBeLessThanOrEqual(maxBytes)
  expect((await PDFDocument.load(pdf)).getPageCount()).toBe(2)
})

test("an account's backlog holds up no other account, and its cancelled jobs never start", async () => {
  let release = () => {}
  const held = new Promise((resolve) => {
    release = resolve
  })
  const cancelling = new AbortController()
  let started = 0
  const job = () => {
    started++
    return held
  }
  const backlog = Array.from({ length: 20 }, () => inTurn({ account: { id: 'busy' }, signal: cancelling.signal }, job))
  expect(await inTurn({ account: { id: 'other' }, signal }, () => step(async () => 'done'))).toBe('done')
  cancelling.abort(new Error('Cancelled'))
  release()
  await Promise.allSettled(backlog)
  expect(started).toBe(2)
  await expect(renderSlide({ deck, position: 1, title: 'Late' }, cancelling.signal)).rejects.toThrow('Cancelled')
})
