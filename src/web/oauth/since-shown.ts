import { hidden } from '../pages/fields.js'
import { counted } from '../pages/format.js'
import type { Content } from '../pages/html.js'
import type { Standing } from './grants.js'

// A consent page may be open for half an hour. It sends back what it showed, so that it undoes no change made since.

/** Undefined where the form has no such field. */
type Limit = number | null | undefined

/** A page that comes back with what was typed has shown nothing newer than the one `before` it. */
export const shownFields = ({ held, dailyCredits }: Standing, before?: URLSearchParams): Content => [
  hidden('shownScopes', before?.get('shownScopes') ?? held.join(' ')),
  hidden('shownLimit', before?.get('shownLimit') ?? dailyCredits),
]

const shownLimit = (form: URLSearchParams): number | null =>
  form.get('shownLimit') ? Number(form.get('shownLimit')) : null

/** Undefined, which keeps the app's limit, unless the person changed the field. */
export function limitToSet(form: URLSearchParams, { dailyCredits }: Standing, entered: Limit): Limit {
  return entered === shownLimit(form) || entered === dailyCredits ? undefined : entered
}

/** A sentence on what this form would undo without the person's knowing, if anything. */
export function changesSince(
  form: URLSearchParams,
  standing: Standing,
  ticked: string[],
  entered: Limit,
): string | undefined {
  const lost = (form.get('shownScopes') ?? '').split(' ').filter((scope) => !standing.held.includes(scope))
  if (ticked.some((scope) => lost.includes(scope)))
    return 'The app has lost some of its access since this page was opened.'

  const { dailyCredits: now } = standing
  const wanted = limitToSet(form, standing, entered)
  const isUnseen = now !== null && now !== shownLimit(form)
  const raises = isUnseen && wanted !== undefined && (wanted === null || wanted > now)
  return raises ? `The app's daily limit was set to ${counted(now, 'credit')} after this page was opened.` : undefined
}
