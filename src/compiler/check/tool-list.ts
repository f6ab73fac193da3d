import type { Report } from '../diagnostics.js'
import type { Spec } from '../spec.js'

/** The official TypeScript client throws rather than follow more cursors. */
const MOST_PAGES = 64

export function warnOfManyPages({ tools, toolList: { pageSize } }: Spec, report: Report): void {
  const count = Object.keys(tools).length
  const pages = Math.ceil(count / pageSize)
  if (pages <= MOST_PAGES) return
  report.warn(
    'many-pages',
    ['toolList', 'pageSize'],
    `splits the list into ${pages} pages, and the official client gives up after ${MOST_PAGES}. ` +
      `Make it ${Math.ceil(count / MOST_PAGES)} or more.`,
  )
}
