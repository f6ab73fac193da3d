import { type Content, type Html, html } from './html.js'

export interface Column<Row> {
  heading: string
  cell: (row: Row) => Content
  isNumber?: boolean
}

/** On a phone each row becomes a block, whose cells show their `data-heading`. */
export function table<Row>(label: string, rows: Row[], wanted: (Column<Row> | false)[]): Html {
  const columns = wanted.filter((column) => column !== false)
  const align = ({ isNumber }: Column<Row>): Content => isNumber === true && html` class="number"`
  const line = (row: Row): Html =>
    html`<tr>${columns.map((column) => html`<td${align(column)} data-heading="${column.heading}">${column.cell(row)}</td>`)}</tr>`
  return html`<div class="table" role="group" aria-label="${label}" tabindex="0"><table>
    <thead><tr>${columns.map((column) => html`<th scope="col"${align(column)}>${column.heading}</th>`)}</tr></thead>
    <tbody>${rows.map(line)}</tbody>
  </table></div>`
}

export const empty = (text: string): Html => html`<p class="empty">${text}</p>`

export function notice(tone: 'good' | 'bad', text: Content): Html {
  return html`<p class="notice ${tone}" role="${tone === 'bad' ? 'alert' : 'status'}">${text}</p>`
}

/** Somebody's own words, which must not turn the direction of the text around them. */
export const named = (name: string): Html => html`<bdi>${name}</bdi>`

export interface Way {
  label: string
  href: string
}

/** Where to go from here, with the likeliest first. */
export function waysOn(ways: Way[]): Html {
  const link = ({ label, href }: Way, index: number): Html =>
    html`<a class="button${index === 0 && ' primary'}" href="${href}">${label}</a>`
  return html`<p class="actions">${ways.map(link)}</p>`
}

export function copyable(id: string, label: string, text: string): Html {
  return html`<div class="copyable">
    <div><span>${label}</span><button type="button" data-copy="${id}" aria-label="Copy: ${label}" hidden>Copy</button></div>
    <pre id="${id}">${text}</pre>
  </div>`
}
