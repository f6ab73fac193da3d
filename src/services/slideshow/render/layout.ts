import type { ContainerNode, Node, RgbaImage } from '@takumi-rs/core'
import type { Size } from './pictures.js'
import { BULLET, type Direction, directionOf, type Paragraph } from './text.js'
import type { Theme } from './theme.js'

type Style = NonNullable<ContainerNode['style']>

export const SLIDE: Size = { width: 1920, height: 1080 }
/** Everything but the footer and the edge stays inside this. */
export const CONTENT = { left: 140, top: 100, width: 1640, height: 830 }
const GUTTER = 80

/**
 * `cover` is large and centred, for an opening slide or a heading that stands alone. `split` has a picture beside the
 * text, and `poster` has one under a heading.
 */
export type LayoutName = 'cover' | 'text' | 'split' | 'poster'

interface Layout {
  titleSize: number
  bodySize: number
  /** The room for the heading and the text. */
  column: Size
  frame: Size
  arrangement: Style
}

const NO_FRAME: Size = { width: 0, height: 0 }

export const LAYOUTS: Record<LayoutName, Layout> = {
  cover: { titleSize: 124, bodySize: 48, column: CONTENT, frame: NO_FRAME, arrangement: { alignItems: 'center' } },
  text: { titleSize: 84, bodySize: 48, column: CONTENT, frame: NO_FRAME, arrangement: { alignItems: 'flex-start' } },
  split: {
    titleSize: 72,
    bodySize: 42,
    column: { width: 780, height: CONTENT.height },
    frame: { width: 780, height: CONTENT.height },
    arrangement: { alignItems: 'center', justifyContent: 'space-between' },
  },
  poster: {
    titleSize: 72,
    bodySize: 42,
    column: { width: CONTENT.width, height: 160 },
    frame: { width: CONTENT.width, height: 670 },
    arrangement: { flexDirection: 'column', justifyContent: 'space-between' },
  },
}

export interface Composition {
  theme: Theme
  direction: Direction
  title: string
  paragraphs: Paragraph[]
  picture: RgbaImage | undefined
  layout: LayoutName
  footer: { title: string; page: string }
}

function box(style: Style, children: Node[] = []): ContainerNode {
  return { type: 'container', style: { display: 'flex', flexShrink: 0, ...style }, children }
}

/** A text node is never parsed, so markup in it stays text. */
function words(text: string, fallback: Direction, style: Style): Node {
  const direction = directionOf(text) ?? fallback
  return { type: 'text', text, style: { display: 'block', direction, overflowWrap: 'anywhere', ...style } }
}

function paragraph({ text, marker, followsBlankLine, depth }: Paragraph, slide: Composition, fontSize: number): Node {
  const direction = directionOf(text) ?? slide.direction
  const children = [words(text, direction, { flexGrow: 1, flexBasis: 0, minWidth: 0 })]
  if (marker) {
    const minWidth = fontSize * (marker === BULLET ? 0.9 : 1.4)
    const style = { minWidth, paddingInlineEnd: fontSize * 0.3, flexShrink: 0, fontWeight: 700 }
    children.unshift(words(marker, direction, { ...style, color: slide.theme.accent }))
  }
  if (depth > 0) children.unshift(box({ width: fontSize * 1.4 * depth }))
  const marginTop = fontSize * (followsBlankLine ? 0.9 : 0.35)
  return box({ direction, fontSize, marginTop, lineHeight: 1.4, color: slide.theme.body }, children)
}

/** The heading and the text, at a share of their full size. As tall as they need. */
export function textColumn(slide: Composition, scale: number): Node {
  const { theme, direction, paragraphs } = slide
  const layout = LAYOUTS[slide.layout]
  const titleSize = layout.titleSize * scale
  const bodySize = layout.bodySize * scale
  const heading = words(slide.title, direction, {
    fontSize: titleSize,
    fontWeight: 700,
    lineHeight: 1.2,
    color: theme.title,
  })
  const rule = box({
    width: 120,
    height: 10,
    borderRadius: 5,
    marginTop: titleSize * 0.35,
    marginBottom: bodySize * 0.5,
    backgroundColor: theme.accent,
  })
  const body = paragraphs.map((each) => paragraph(each, slide, bodySize))
  return box({ width: layout.column.width, direction, flexDirection: 'column' }, [heading, rule, ...body])
}

function framed(picture: RgbaImage, frame: Size): Node {
  const { width, height } = picture
  return box({ ...frame, alignItems: 'center', justifyContent: 'center' }, [
    { type: 'image', src: picture, style: { width, height, borderRadius: 16 } },
  ])
}

function footer({ footer: { title, page }, theme, direction }: Composition): Node {
  const { left, width } = CONTENT
  const clipped: Style = { flexShrink: 1, minWidth: 0, lineClamp: 1, textOverflow: 'ellipsis' }
  const place: Style = { position: 'absolute', left, width, top: 975, justifyContent: 'space-between', gap: GUTTER }
  return box({ ...place, direction, fontSize: 26, lineHeight: 1.5, color: theme.footer }, [
    words(title, direction, clipped),
    words(page, 'ltr', { flexShrink: 0 }),
  ])
}

export function wholeSlide(slide: Composition, column: Node): Node {
  const { theme, direction, picture, layout } = slide
  const { arrangement, frame } = LAYOUTS[layout]
  const edge = box({
    position: 'absolute',
    top: 0,
    [direction === 'rtl' ? 'right' : 'left']: 0,
    width: layout === 'cover' ? 40 : 16,
    height: SLIDE.height,
    backgroundColor: theme.accent,
  })
  const content = box({ position: 'absolute', ...CONTENT, direction, ...arrangement }, [
    column,
    ...(picture ? [framed(picture, frame)] : []),
  ])
  return box({ ...SLIDE, position: 'relative', backgroundColor: theme.background }, [edge, content, footer(slide)])
}
