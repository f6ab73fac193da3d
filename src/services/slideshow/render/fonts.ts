import { readFile } from 'node:fs/promises'
import { createRequire } from 'node:module'
import type { Renderer } from '@takumi-rs/core'

type Range = [first: number, last: number]

/** Fontsource cuts a family into files by Unicode range. Only those that a slide needs are ever loaded. */
interface Subset {
  family: string
  path: string
  ranges: Range[]
  registered?: Promise<unknown>
}

const require = createRequire(import.meta.url)

const TEXT = '@fontsource-variable/noto-sans'
const SCRIPTS = [
  'arabic',
  'armenian',
  'bengali',
  'devanagari',
  'ethiopic',
  'georgian',
  'gujarati',
  'gurmukhi',
  'hebrew',
  'kannada',
  'khmer',
  'malayalam',
  'sinhala',
  'tamil',
  'telugu',
  'thai',
].map((script) => `${TEXT}-${script}`)
const CHINESE = [`${TEXT}-sc`, `${TEXT}-tc`]
const JAPANESE = `${TEXT}-jp`
const KOREAN = `${TEXT}-kr`

const LAST_LATIN = 0x24f

const EMOJI: Subset = { family: 'emoji', path: 'twemoji-colr-font/twemoji.woff2', ranges: [[0, 0x10ffff]] }
const MATH: Subset = {
  family: 'math',
  path: '@fontsource/noto-sans-math/files/noto-sans-math-latin-400-normal.woff2',
  ranges: [[0, 0x10ffff]],
}

const subsetsByFamily = new Map<string, Subset[]>()

function parseRange(range: string): Range {
  const [first = '', last = first] = range.replace('U+', '').split('-')
  return [Number.parseInt(first, 16), Number.parseInt(last, 16)]
}

function listSubsets(family: string): Subset[] {
  const [, name] = family.split('/')
  const listed: Record<string, string> = require(`${family}/unicode.json`)
  // Every family repeats Latin, and the first has a Devanagari too. One of each will do.
  const isOwn = (key: string): boolean =>
    family === TEXT ? key !== 'devanagari' : key.startsWith('[') || family.endsWith(key)
  return Object.entries(listed)
    .filter(([key]) => isOwn(key))
    .map(([key, ranges]) => ({
      family,
      path: `${family}/files/${name}-${key.replace(/[[\]]/g, '')}-wght-normal.woff2`,
      ranges: ranges.split(',').map(parseRange),
    }))
}

function subsetsFor(family: string, codePoints: number[]): Subset[] {
  if (codePoints.length === 0) return []
  const subsets = subsetsByFamily.get(family) ?? listSubsets(family)
  subsetsByFamily.set(family, subsets)
  const needed = ([first, last]: Range): boolean => codePoints.some((point) => point >= first && point <= last)
  return subsets.filter(({ ranges }) => ranges.some(needed))
}

function register(renderer: Renderer, subset: Subset): Promise<unknown> {
  subset.registered ??= readFile(require.resolve(subset.path))
    .then((data) => renderer.registerFont({ name: subset.family, data, unicodeRange: subset.ranges }))
    .catch((error: unknown) => {
      subset.registered = undefined
      throw error
    })
  return subset.registered
}

/** The three languages share characters and draw them differently. Kana or hangul tells which is meant. */
function eastAsianFamilies(text: string): string[] {
  if (/[\p{sc=Hiragana}\p{sc=Katakana}]/u.test(text)) return [JAPANESE, ...CHINESE, KOREAN]
  return /\p{sc=Hangul}/u.test(text) ? [KOREAN, ...CHINESE, JAPANESE] : [...CHINESE, JAPANESE, KOREAN]
}

/** Registers the fonts that the text needs, and returns their families in order of preference. */
export async function loadFontsFor(text: string, renderer: Renderer): Promise<string[]> {
  const codePoints = [...new Set(`${text} `)].map((character) => character.codePointAt(0) as number)
  const beyondLatin = codePoints.filter((point) => point > LAST_LATIN)
  const subsets = [
    ...subsetsFor(TEXT, codePoints),
    ...SCRIPTS.flatMap((family) => subsetsFor(family, beyondLatin)),
    ...(/\p{Emoji_Presentation}|\p{Extended_Pictographic}|\u20e3/u.test(text) ? [EMOJI] : []),
    ...eastAsianFamilies(text).flatMap((family) => subsetsFor(family, beyondLatin)),
    ...(beyondLatin.length > 0 ? [MATH] : []),
  ]
  for (const subset of subsets) await register(renderer, subset)
  return [...new Set(subsets.map(({ family }) => family))]
}
