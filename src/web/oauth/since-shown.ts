import { Fields } from '../fields.js'
import { hidden } from '../pages/fields.js'
import { counted } from '../pages/format.js'
import type { Content } from '../pages/html.js'
import type { Standing } from './grants.js'

// A consent page may be open for half an hour. It sends back what it showed, so that it undoes no change made since.

/** Undefined where the form has no such field. */
type Limit = number | null | undefined

/** A page that comes back with what was typed has shown nothing newer than the one `before` it. */
export const shownFields = ({ held, refused, dailyCredits }: Standing, before?: URLSearchParams): Content => [
  hidden('shownScopes', before?.get('shownScopes') ?? held.join(' ')),
  hidden('shownRefused', before?.get('shownRefused') ?? refused.join(' ')),
  hidden('shownLimit', before?.get('shownLimit') ?? dailyCredits),
]

const shownLimit = (form: URLSearchParams): number | null =>
  form.get('shownLimit') ? Number(form.get('shownLimit')) : null

/** Undefined, which keeps the app's limit, unless the person changed the field. */
export function limitToSet(form: URLSearchParams, { dailyCredits }: Standing, entered: Limit): Limit {
  return entered === shownLimit(form) || entered === dailyCredits ? undefined : entered
}

function raisesUnseenLimit(form: URLSearchParams, standing: Standing, entered: Limit): boolean {
  const { dailyCredits: now } = standing
  const wanted = limitToSet(form, standing, entered)
  const isUnseen = now !== null && now !== shownLimit(form)
  return isUnseen && wanted !== undefined && (wanted === null || wanted > now)
}

/** What the person typed into an earlier page, unless it would hide from them a lower limit that they have not seen. */
export function limitToShow(draft: URLSearchParams | undefined, standing: Standing): string | number | null {
  if (!draft?.has('dailyCredits')) return standing.dailyCredits
  const fields = new Fields(draft)
  const entered = fields.dailyCredits()
  if (fields.mistakeCount > 0) return draft.get('dailyCredits')
  const stands = limitToSet(draft, standing, entered) !== undefined && !raisesUnseenLimit(draft, standing, entered)
  return stands ? entered : standing.dailyCredits
}

/** A sentence on what this form would undo without the person's knowing, if anything. */
export function changesSince(
  form: URLSearchParams,
  standing: Standing,
  ticked: string[],
  entered: Limit,
): string | undefined {
  const wasShown = (field: string, scope: string): boolean => (form.get(field) ?? '').split(' ').includes(scope)
  if (ticked.some((scope) => wasShown('shownScopes', scope) && !standing.held.includes(scope)))
    return 'The app has lost some of its access since this page was opened.'
  if (ticked.some((scope) => standing.refused.includes(scope) && !wasShown('shownRefused', scope)))
    return 'You refused the app some of this access after this page was opened.'
  if (!raisesUnseenLimit(form, standing, entered)) return undefined
  return `The app's daily limit was set to ${counted(standing.dailyCredits as number, 'credit')} after this page was opened.`
}
