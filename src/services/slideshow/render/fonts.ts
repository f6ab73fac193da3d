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
const SCRIPTS = ['arabic', 'hebrew', 'devanagari', 'bengali', 'tamil', 'thai'].map((script) => `${TEXT}-${script}`)
const EMOJI = '@fontsource/noto-color-emoji'
const MATH = '@fontsource/noto-sans-math'
const CHINESE = `${TEXT}-sc`
const JAPANESE = `${TEXT}-jp`
const KOREAN = `${TEXT}-kr`

const ALL_OF_UNICODE: Range = [0, 0x10ffff]
const LAST_LATIN = 0x24f

const subsetsByFamily = new Map<string, Subset[]>()

function parseRange(range: string): Range {
  const [first = '', last = first] = range.replace('U+', '').split('-')
  return [Number.parseInt(first, 16), Number.parseInt(last, 16)]
}

function listSubsets(family: string): Subset[] {
  const [scope, name] = family.split('/')
  const weight = scope === '@fontsource' ? '400' : 'wght'
  const subset = (key: string, ranges: Range[]): Subset => ({
    family,
    ranges,
    path: `${family}/files/${name}-${key.replace(/[[\]]/g, '')}-${weight}-normal.woff2`,
  })
  // Its one file is called "latin" and listed with that range, but holds the symbols.
  if (family === MATH) return [subset('latin', [ALL_OF_UNICODE])]
  const listed: Record<string, string> = require(`${family}/unicode.json`)
  return Object.entries(listed)
    .filter(([key]) => (family === TEXT ? key !== 'devanagari' : key.startsWith('[') || family.endsWith(key)))
    .map(([key, ranges]) => subset(key, ranges.split(',').map(parseRange)))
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
  if (/[\p{sc=Hiragana}\p{sc=Katakana}]/u.test(text)) return [JAPANESE, CHINESE, KOREAN]
  return /\p{sc=Hangul}/u.test(text) ? [KOREAN, CHINESE, JAPANESE] : [CHINESE, JAPANESE, KOREAN]
}

/** Registers the fonts that the text needs, and returns their families in order of preference. */
export async function loadFontsFor(text: string, renderer: Renderer): Promise<string[]> {
  const codePoints = [...new Set(`${text} `)].map((character) => character.codePointAt(0) as number)
  const beyondLatin = codePoints.filter((point) => point > LAST_LATIN)
  const fallbacks = [...SCRIPTS, ...eastAsianFamilies(text), EMOJI, MATH]
  const subsets = [...subsetsFor(TEXT, codePoints), ...fallbacks.flatMap((family) => subsetsFor(family, beyondLatin))]
  for (const subset of subsets) await register(renderer, subset)
  return [...new Set(subsets.map(({ family }) => family))]
}
