export interface BrandColors {
  backgroundColor?: string
  textColor?: string
  accentColor?: string
}

export type Theme = Record<'background' | 'title' | 'body' | 'footer' | 'accent', string>

type Rgb = number[]

const WHITE = [255, 255, 255]
const BLACK = [0, 0, 0]
/** WCAG 2.2: 1.4.3 for text, 1.4.11 for graphics. Black or white reaches both on any background. */
const TEXT_CONTRAST = 4.5
const ACCENT_CONTRAST = 3

function parse(hex: string): Rgb {
  const digits = hex.length === 4 ? hex.replace(/\w/g, '$&$&') : hex
  return [...Buffer.from(digits.slice(1), 'hex')]
}

function format(color: Rgb): string {
  return `#${Buffer.from(color).toString('hex')}`
}

function mix(from: Rgb, to: Rgb, share: number): Rgb {
  return from.map((channel, index) => Math.round(channel + ((to[index] ?? 0) - channel) * share))
}

function luminance(color: Rgb): number {
  const [red = 0, green = 0, blue = 0] = color.map((channel) => {
    const value = channel / 255
    return value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4
  })
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue
}

function contrast(first: Rgb, second: Rgb): number {
  const ratio = (luminance(first) + 0.05) / (luminance(second) + 0.05)
  return Math.max(ratio, 1 / ratio)
}

/** The brand's colours, each moved toward black or white only as far as it takes to be readable. */
export function themeOf({ backgroundColor = '#fbfaf7', textColor, accentColor }: BrandColors): Theme {
  const background = parse(backgroundColor)
  const isDark = contrast(WHITE, background) > contrast(BLACK, background)
  const extreme = isDark ? WHITE : BLACK

  function readable(color: Rgb, least: number): Rgb {
    const shades = Array.from({ length: 20 }, (_, index) => mix(color, extreme, index / 20))
    return shades.find((shade) => contrast(shade, background) >= least) ?? extreme
  }

  const text = readable(parse(textColor ?? (isDark ? '#f8fafc' : '#111827')), TEXT_CONTRAST)
  return {
    background: format(background),
    title: format(text),
    body: format(readable(mix(text, background, 0.15), TEXT_CONTRAST)),
    footer: format(readable(mix(text, background, 0.45), TEXT_CONTRAST)),
    accent: format(readable(parse(accentColor ?? '#2563eb'), ACCENT_CONTRAST)),
  }
}
