import { rounded } from '../../load/figures.js'
import { escapeMarkup as text } from '../report.js'

export interface Series {
  label: string
  /** A class of the style sheet. Each has its own dashes, so that colour is not all that tells lines apart. */
  look: 'main' | 'second' | 'refused' | 'bad' | 'goal'
  /** Seconds and a value. The line has a gap where there is none. */
  points: [number, number | undefined][]
}

export interface Chart {
  title: string
  unit: string
  /** What it shows, for a reader who cannot see it. */
  description: string
  seconds: number
  rampSeconds: number
  series: Series[]
}

export const CHART_STYLE = `
.load { --main: #0b62c4; --second: #6b6b6b; --refused: #a35f00; --bad: #c5221f }
@media (prefers-color-scheme: dark) { .load { --main: #7ab8ff; --second: #b0b0b0; --refused: #f2c14e; --bad: #ff8a80 } }
.load figure { margin: 1.5rem 0; break-inside: avoid } .load figcaption { font-weight: 600 }
.load .legend { display: flex; flex-wrap: wrap; gap: 0 1rem; list-style: none; margin: 0; padding: 0; font-size: 13px }
.load .legend svg { margin-right: .35rem; vertical-align: middle }
.load .plot { padding: 2rem .9rem 2.6rem 2.9rem } .load .plot > svg { display: block } .load .plot svg { overflow: visible }
.load text { fill: currentColor; font-size: 12px } .load .grid { stroke: #8885 } .load .ramp { fill: #8882 }
.load path { fill: none; stroke-width: 2; stroke-linejoin: round; vector-effect: non-scaling-stroke }
.load path.main { stroke: var(--main) } .load path.second { stroke: var(--second); stroke-dasharray: 6 3 }
.load path.refused { stroke: var(--refused) } .load path.bad { stroke: var(--bad); stroke-dasharray: 6 3 }
.load path.goal { stroke: var(--bad); stroke-dasharray: 2 3 }
.load path.dots { stroke-width: 5; stroke-linecap: round; stroke-dasharray: none }
`
const HEIGHT = 150
const MOST_STEPS = 6

const compact = (value: number): string =>
  value.toLocaleString('en', { notation: 'compact', maximumSignificantDigits: 3 })

/** 1, 2 or 5 times a power of ten. */
function stepFor(range: number): number {
  const power = 10 ** Math.floor(Math.log10(range / MOST_STEPS))
  return power * ([1, 2, 5].find((factor) => power * factor * MOST_STEPS >= range) ?? 10)
}

function ticksUpTo(end: number, step: number): number[] {
  return Array.from({ length: Math.floor(rounded(end / step, 6)) + 1 }, (_, index) => rounded(index * step, 6))
}

function legendOf(series: Series[]): string {
  const sample = (look: string): string =>
    `<svg width="24" height="4" aria-hidden="true"><path class="${look}" d="M0 2H24"/></svg>`
  const items = series.map(({ label, look }) => `<li>${sample(look)}${text(label)}</li>`)
  return `<ul class="legend">${items.join('')}</ul>`
}

function pathsOf({ look, points }: Series, place: (second: number, value: number) => string): string {
  const has = (index: number): boolean => points[index]?.[1] !== undefined
  let line = ''
  let dots = ''
  for (const [index, [second, value]] of points.entries()) {
    if (value === undefined) continue
    line += `${has(index - 1) ? 'L' : 'M'}${place(second, value)}`
    if (!has(index - 1) && !has(index + 1)) dots += `M${place(second, value)}h0`
  }
  return `<path class="${look}" d="${line}"/>${dots && `<path class="${look} dots" d="${dots}"/>`}`
}

/** Places are percentages and only the lines are stretched, so the text keeps its size at any width. */
export function chartMarkup({ title, unit, description, seconds, rampSeconds, series }: Chart): string {
  const highest = Math.max(1, ...series.flatMap(({ points }) => points.map(([, value = 0]) => value)))
  const step = stepFor(highest)
  const top = Math.ceil(highest / step) * step
  const x = (second: number): number => rounded((second / seconds) * 100, 2)
  const y = (value: number): number => rounded(100 - (value / top) * 100, 2)

  const values = ticksUpTo(top, step).flatMap((value) => [
    `<line class="grid" x2="100%" y1="${y(value)}%" y2="${y(value)}%"/>`,
    `<text x="-6" y="${y(value)}%" dy="4" text-anchor="end">${compact(value)}</text>`,
  ])
  const times = ticksUpTo(seconds, stepFor(seconds)).flatMap((second) => [
    `<line class="grid" x1="${x(second)}%" x2="${x(second)}%" y1="100%" y2="103%"/>`,
    `<text x="${x(second)}%" y="100%" dy="18" text-anchor="middle">${second}</text>`,
  ])
  // The first series is drawn last, so that no other hides it.
  const lines = series.toReversed().map((one) => pathsOf(one, (second, value) => `${x(second)} ${y(value)}`))
  const hasRamp = rampSeconds > 0
  return `<figure><figcaption>${text(title)}</figcaption>${legendOf(series)}
<div class="plot"><svg width="100%" height="${HEIGHT}" role="img" aria-label="${text(`${title}. ${description}`)}">
${hasRamp ? `<rect class="ramp" width="${Math.min(100, x(rampSeconds))}%" height="100%"/>` : ''}
${[...values, ...times].join('')}
<text x="-42" y="-14">${text(unit)}</text>
<text x="50%" y="100%" dy="36" text-anchor="middle">seconds from the start${hasRamp ? ' (the ramp is shaded)' : ''}</text>
<svg viewBox="0 0 100 100" preserveAspectRatio="none">${lines.join('')}</svg>
</svg></div></figure>`
}
