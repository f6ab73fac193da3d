import { counted, dayOf, number, time } from '../pages/format.js'
import { type Html, html } from '../pages/html.js'
import { empty, table } from '../pages/parts.js'
import type { Spending } from './overview.js'

const TOP = 8
const PLOT_HEIGHT = 120
const BASELINE = TOP + PLOT_HEIGHT
const LABEL_EVERY_DAYS = 7
const COMPACT = new Intl.NumberFormat('en', { notation: 'compact' })

/** A round number at or above `most`, whose half is whole too. */
function ceilingFor(most: number): number {
  const unit = 10 ** Math.floor(Math.log10(most))
  return [2, 4, 6, 8, 10].map((step) => step * unit).find((ceiling) => ceiling >= most) as number
}

/** Widths are percentages and there is no viewBox, so the bars stretch to any screen and the text does not. */
export function spendingChart(days: Spending['days']): Html {
  const most = Math.max(...days.map(({ spent }) => spent))
  if (most === 0) return empty(`Nothing was spent in the last ${days.length} days.`)
  const ceiling = ceilingFor(most)
  const across = (slots: number): string => `${((slots / days.length) * 100).toFixed(2)}%`
  const heightOf = (credits: number): number => Math.ceil((credits / ceiling) * PLOT_HEIGHT)

  const grid = [0, ceiling / 2, ceiling].map((credits) => {
    const y = BASELINE - heightOf(credits)
    return html`<line x2="100%" y1="${y}" y2="${y}"/><text x="-8" y="${y + 4}" text-anchor="end">${COMPACT.format(credits)}</text>`
  })
  const bars = days.map(({ day, spent }, index) => [
    spent > 0 &&
      html`<rect x="${across(index + 0.15)}" width="${across(0.7)}" y="${BASELINE - heightOf(spent)}"
        height="${heightOf(spent)}" rx="2"><title>${dayOf(day)}: ${counted(spent, 'credit')}</title></rect>`,
    (days.length - 1 - index) % LABEL_EVERY_DAYS === 0 &&
      html`<text x="${across(index + 0.5)}" y="${BASELINE + 18}" text-anchor="middle">${dayOf(day)}</text>`,
  ])
  const description = `Credits spent on each of the last ${days.length} days. The most was ${number(most)}.`
  const figures = table('Spending by day', days.filter(({ spent }) => spent > 0).reverse(), [
    { heading: 'Day', cell: ({ day }) => time(day, 'date') },
    { heading: 'Credits', cell: ({ spent }) => number(spent), isNumber: true },
  ])
  return html`<div class="card chart-frame">
      <svg class="chart" height="${BASELINE + 22}" role="img" aria-label="${description}">${grid}${bars}</svg>
    </div>
    <details class="more"><summary>The same as a table</summary>${figures}</details>`
}
