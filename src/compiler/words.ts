export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`

/** For a page: 5000, and 10,000. */
export const inDigits = (count: number): string =>
  count < 10_000 ? `${count}` : `${count}`.replace(/\B(?=(\d{3})+$)/g, ',')

export const amountOf = (count: number, noun: string): string => `${inDigits(count)} ${noun}${count === 1 ? '' : 's'}`

const LISTS = {
  and: new Intl.ListFormat('en-GB', { type: 'conjunction' }),
  or: new Intl.ListFormat('en-GB', { type: 'disjunction' }),
}

/** With no comma before the last item. */
export function listOf(items: readonly string[], word: 'and' | 'or' = 'and'): string {
  return items.length === 1 ? String(items[0]) : LISTS[word].format(items)
}
