import type { Node } from '@takumi-rs/core'
import { loadFontsFor } from './fonts.js'
import { type Composition, LAYOUTS, type LayoutName, SLIDE, textColumn, wholeSlide } from './layout.js'
import { loadRenderer } from './libraries.js'
import { fitPicture } from './pictures.js'
import { step } from './queue.js'
import { directionOf, oneLine, type Paragraph, paragraphsOf } from './text.js'
import { type BrandColors, themeOf } from './theme.js'

export interface Deck {
  title: string
  colors: BrandColors
  slideCount: number
}

export interface SlidePlan {
  deck: Deck
  position: number
  title: string
  text?: string
  /** A file that `findFlaw` has passed. */
  picture?: Uint8Array
}

const SHRINK = 0.92
/** Below this, line breaks are given up before the text gets any smaller. */
const SMALLEST_SCALE_WITH_BREAKS = 0.35
const MAX_SUBTITLE_LENGTH = 160

function chooseLayout({ position, text = '', picture }: SlidePlan, paragraphs: Paragraph[]): LayoutName {
  if (paragraphs.length === 0) return picture ? 'poster' : 'cover'
  if (picture) return 'split'
  const isSubtitle = position === 1 && text.length <= MAX_SUBTITLE_LENGTH && !paragraphs.some(({ marker }) => marker)
  return isSubtitle ? 'cover' : 'text'
}

async function compose(plan: SlidePlan): Promise<Composition> {
  const { deck, position, title, text = '', picture } = plan
  const paragraphs = paragraphsOf(text)
  const layout = chooseLayout(plan, paragraphs)
  return {
    theme: themeOf(deck.colors),
    direction: directionOf(title + text) ?? 'ltr',
    title: oneLine(title),
    paragraphs,
    picture: picture && (await fitPicture(picture, LAYOUTS[layout].frame)),
    layout,
    footer: { title: oneLine(deck.title), page: `${position} / ${deck.slideCount}` },
  }
}

function runTogether(slide: Composition): Composition {
  const text = slide.paragraphs.map(({ marker, text }) => (marker ? `${marker} ${text}` : text)).join(' ')
  return { ...slide, paragraphs: [{ text, followsBlankLine: false, depth: 0 }] }
}

/** The largest text that fits. Nothing is ever cut off. */
async function fitText(slide: Composition, heightOf: (column: Node) => Promise<number>): Promise<Node> {
  let scale = 1
  for (;;) {
    const column = textColumn(slide, scale)
    const excess = (await heightOf(column)) / LAYOUTS[slide.layout].column.height
    if (excess <= 1) return column
    // Height goes roughly with the square of the size, so the root gets close in one step.
    scale *= Math.min(SHRINK, 1 / Math.sqrt(excess))
    if (scale < SMALLEST_SCALE_WITH_BREAKS && slide.paragraphs.length > 1) return fitText(runTogether(slide), heightOf)
  }
}

export function renderSlide(plan: SlidePlan, signal: AbortSignal): Promise<Uint8Array> {
  return step(async () => {
    const renderer = await loadRenderer()
    const slide = await compose(plan)
    const allText = [slide.title, slide.footer.title, ...slide.paragraphs.map(({ text }) => text)].join(' ')
    const fontFamilies = await loadFontsFor(allText, renderer)
    const column = await fitText(slide, async (node) => {
      signal.throwIfAborted()
      return (await renderer.measure(node, { fontFamilies })).height
    })
    return renderer.render(wholeSlide(slide, column), { ...SLIDE, format: 'png', fontFamilies })
  }, signal)
}
