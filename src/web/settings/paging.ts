import { type Fragment, PostgresError } from 'postgres'
import { keyset, readByIndex } from '../../operations/keyset.js'
import type { Database } from '../../store/database.js'
import { number } from '../pages/format.js'
import { type Content, type Html, html } from '../pages/html.js'
import { empty } from '../pages/parts.js'
import { Problem } from '../pages/problem.js'

/** One of the lists in Settings: a stretch of an index, read backwards. */
export interface List {
  /** The URL's parameter that says where a page begins. */
  parameter: string
  table: string
  columns: Fragment
  scope: Record<string, string>
  /** The type of each column or expression that orders the list. */
  order: Record<string, string>
  /** A condition that the index answers. */
  range?: Fragment
  /** One that it does not. A page then looks at no more than `MOST_SEARCHED` rows, and may come out short. */
  filter?: Fragment
  size: number
}

export interface ListPage<Row> {
  rows: Row[]
  parameter: string
  isFirst: boolean
  /** Where the next page begins, if there is one. */
  next: string | undefined
  /** The filter has not seen the rest of the list. */
  isUnfinished: boolean
}

/** Of the Settings page that is shown. */
export interface Address {
  path: string
  /** Where each list is, and the search. */
  query: URLSearchParams
}

interface Placed {
  position: string
  place: string
  isMatch: boolean | null
}

export const MOST_SEARCHED = 25_000
const DATA_EXCEPTION = '22'

/** A position holds values, not a row's id, so it stays good when that row is revoked or swept. */
function positionIn({ sql }: Database, { parameter, order }: List, query: URLSearchParams): Fragment | undefined {
  const values = query.get(parameter)?.split(',')
  const types = Object.values(order)
  if (values?.length !== types.length) return undefined
  return types
    .map((type, index): Fragment => sql`${values[index] as string}::text::${sql.unsafe(type)}`)
    .reduce((all, value) => sql`${all}, ${value}`)
}

function explainBadPosition(error: unknown): never {
  if (!(error instanceof PostgresError) || !error.code.startsWith(DATA_EXCEPTION)) throw error
  throw new Problem(400, 'That page was not found', 'Its address is damaged. Open Settings to begin again.')
}

export async function readPage<Row>(database: Database, list: List, query: URLSearchParams): Promise<ListPage<Row>> {
  const { sql } = database
  const { parameter, columns, scope, range = sql`true`, filter = sql`true`, size } = list
  const order = Object.keys(list.order)
  const before = positionIn(database, list, query)
  const { within, descending } = keyset(sql, { scope, order, before })
  const table = sql.identifier(list.table)
  // The last row that may be searched and the one after it come back too, to say where the search goes on.
  const reading = readByIndex(
    database,
    sql<(Row & Placed)[]>`
      select ${columns}, place, ${filter} as "isMatch", concat_ws(',', ${sql.unsafe(order.join(', '))}) as position
      from (
        select *, row_number() over (order by ${descending} rows unbounded preceding) as place
        from lintel.${table} where ${within} and ${range} order by ${descending} limit ${MOST_SEARCHED + 1}
      ) ${table}
      where place >= ${MOST_SEARCHED} or ${filter}
      limit ${size + 2}`,
  )
  const found = await (before ? reading.catch(explainBadPosition) : reading)
  const searched = found.filter((row) => Number(row.place) <= MOST_SEARCHED)
  const matches = searched.filter((row) => row.isMatch)
  const rows = matches.slice(0, size)
  const isUnfinished = matches.length <= size && found.length > searched.length
  const last = isUnfinished ? searched.at(-1) : matches.length > size ? rows.at(-1) : undefined
  return { rows, parameter, isFirst: before === undefined, next: last?.position, isUnfinished }
}

/** What stands in place of a page without rows. It says `none` only if there are none. */
export function noRows({ isFirst, isUnfinished }: ListPage<unknown>, none: string): Html {
  if (isUnfinished) return empty(`None among the ${isFirst ? 'first' : 'next'} ${number(MOST_SEARCHED)}.`)
  return empty(isFirst ? none : 'There are no more.')
}

/** The links under a list. They keep the search, and where the other lists are. */
export function pageLinks(page: ListPage<unknown>, { path, query }: Address, anchor: string, more: string): Content {
  const link = (label: string, position?: string): Content => {
    const wanted = new URLSearchParams([...query].filter(([name]) => name !== page.parameter))
    if (position !== undefined) wanted.set(page.parameter, position)
    return html`<a class="button" href="${path}?${String(wanted)}#${anchor}">${label}</a>`
  }
  const links = [
    !page.isFirst && link('Back to the start'),
    page.next !== undefined && link(page.isUnfinished ? 'Look further' : more, page.next),
  ]
  return links.some(Boolean) && html`<p class="actions">${links}</p>`
}
