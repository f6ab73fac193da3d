import type { Results } from '../results.js'
import { median } from '../statistics.js'
import { whole } from './tables.js'

const GROUPS = [
  {
    heading: 'Lintel, with keys, shared limits and logging',
    style: 'ours',
    names: ['echo', 'embedded', 'read', 'paid'],
  },
  { heading: 'Others, with none of those', style: 'theirs', names: ['h3', 'mcp-lite', 'sdk1', 'sdk2'] },
]

const WIDTH = 760
const MARGIN = 24
const BAR_START = 264
const LONGEST_BAR = 410
const BAR_HEIGHT = 18
const LINE_HEIGHT = 28

// It has a background of its own, since a page's theme need not be the system's.
const STYLE = `
    svg { --paper: #ffffff; --ink: #1f2328; --faint: #59636e; --ours: #2f6fdd; --theirs: #b4bcc6 }
    @media (prefers-color-scheme: dark) {
      svg { --paper: #0d1117; --ink: #e6edf3; --faint: #9198a1; --ours: #4c8df6; --theirs: #565f6b }
    }
    text { font: 14px system-ui, sans-serif; fill: var(--ink) }
    .title { font-size: 17px; font-weight: 600 }
    .heading { font-weight: 600 }
    .note { font-size: 12px; fill: var(--faint) }
    .paper { fill: var(--paper) }
    .ours { fill: var(--ours) }
    .theirs { fill: var(--theirs) }
    .spread { stroke: var(--ink); fill: none }`

function text(x: number, y: number, words: string, style?: string): string {
  const escaped = words.replaceAll('&', '&amp;').replaceAll('<', '&lt;')
  return `<text x="${x}" y="${y}"${style ? ` class="${style}"` : ''}>${escaped}</text>`
}

/** A bar for each median, with a line from the slowest round to the fastest. */
export function chart({ rows, method, machine }: Results): string {
  const ratesOf = (name: string): number[] => rows[name]?.rounds.map(({ perSecond }) => perSecond) ?? []
  const fastest = Math.max(...GROUPS.flatMap(({ names }) => names.flatMap(ratesOf)))
  const xOf = (rate: number): number => Math.round(BAR_START + (rate / fastest) * LONGEST_BAR)

  const title = 'Tool calls a second'
  const note =
    `An echo unless named. ${method.connections} connections, ${machine.cores} shared cores. ` +
    `Median and range of ${method.rounds} rounds.`
  const shapes = [text(MARGIN, 34, title, 'title'), text(MARGIN, 54, note, 'note')]
  let y = 54
  for (const { heading, style, names } of GROUPS) {
    y += LINE_HEIGHT + 8
    shapes.push(text(MARGIN, y, heading, 'heading'))
    for (const name of names.filter((name) => name in rows)) {
      const rates = ratesOf(name)
      const [low, high] = [xOf(Math.min(...rates)), xOf(Math.max(...rates))]
      y += LINE_HEIGHT
      const middle = y - 5
      shapes.push(
        text(MARGIN, y, rows[name]?.title as string),
        `<rect class="${style}" x="${BAR_START}" y="${middle - BAR_HEIGHT / 2}" width="${xOf(median(rates)) - BAR_START}" height="${BAR_HEIGHT}" rx="2"/>`,
        `<path class="spread" d="M${low} ${middle - 3}v6m0 -3H${high}m0 -3v6"/>`,
        text(high + 8, y, whole(median(rates))),
      )
    }
  }
  const height = y + MARGIN
  const parts = [
    `<title>${title}</title>`,
    `<style>${STYLE}\n  </style>`,
    `<rect class="paper" width="${WIDTH}" height="${height}" rx="8"/>`,
    ...shapes,
  ]
  return `<svg xmlns="http://www.w3.org/2000/svg" role="img" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}">\n  ${parts.join('\n  ')}\n</svg>\n`
}
