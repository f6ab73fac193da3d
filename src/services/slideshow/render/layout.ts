import type { ContainerNode, Node, RgbaImage } from '@takumi-rs/core'
import type { Size } from './pictures.js'
import { BULLET, type Direction, directionOf, type Paragraph } from './text.js'
import type { Theme } from './theme.js'

type Style = NonNullable<ContainerNode['style']>

export const SLIDE: Size = { width: 1920, height: 1080 }
/** Everything but the footer and the edge stays inside this. */
export const CONTENT = { left: 140, top: 100, width: 1640, height: 830 }
export const PICTURE_FRAME: Size = { width: 780, height: CONTENT.height }
const GUTTER = 80

export interface Composition {
  theme: Theme
  direction: Direction
  title: string
  paragraphs: Paragraph[]
  picture: RgbaImage | undefined
  /** Large and centred, for an opening slide or a heading that stands alone. */
  isCover: boolean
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

function paragraph({ text, marker, followsBlankLine }: Paragraph, slide: Composition, fontSize: number): Node {
  const direction = directionOf(text) ?? slide.direction
  const children = [words(text, direction, { flexGrow: 1, flexBasis: 0, minWidth: 0 })]
  if (marker) {
    const minWidth = fontSize * (marker === BULLET ? 0.9 : 1.4)
    const style = { minWidth, paddingInlineEnd: fontSize * 0.3, flexShrink: 0, fontWeight: 700 }
    children.unshift(words(marker, direction, { ...style, color: slide.theme.accent }))
  }
  const marginTop = fontSize * (followsBlankLine ? 0.9 : 0.35)
  return box({ direction, fontSize, marginTop, lineHeight: 1.4, color: slide.theme.body }, children)
}

/** The heading and the text, at a share of their full size. As tall as they need. */
export function textColumn(slide: Composition, scale: number): Node {
  const { theme, direction, picture, isCover, paragraphs } = slide
  const width = CONTENT.width - (picture ? PICTURE_FRAME.width + GUTTER : 0)
  const fullTitleSize = picture ? 72 : isCover ? 124 : 84
  const titleSize = fullTitleSize * scale
  const bodySize = (picture ? 42 : 48) * scale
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
  return box({ width, direction, flexDirection: 'column' }, [heading, rule, ...body])
}

function framed(picture: RgbaImage): Node {
  const { width, height } = picture
  return box({ ...PICTURE_FRAME, alignItems: 'center', justifyContent: 'center' }, [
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
  const { theme, direction, picture, isCover } = slide
  const edge = box({
    position: 'absolute',
    top: 0,
    [direction === 'rtl' ? 'right' : 'left']: 0,
    width: isCover ? 40 : 16,
    height: SLIDE.height,
    backgroundColor: theme.accent,
  })
  const alignItems = isCover || picture ? 'center' : 'flex-start'
  const content = box({ position: 'absolute', ...CONTENT, direction, alignItems, gap: GUTTER }, [
    column,
    ...(picture ? [framed(picture)] : []),
  ])
  return box({ ...SLIDE, position: 'relative', backgroundColor: theme.background }, [edge, content, footer(slide)])
}
