import { counted } from '../pages/format.js'
import { type Content, type Html, html } from '../pages/html.js'
import { named, notice } from '../pages/parts.js'
import { sealed, type Viewer } from '../sign-in/session.js'
import type { Visit } from '../visit.js'
import { findOwnKey, type OwnKey } from './key-lists.js'

export type Change = 'limit' | 'revoke'

/** Holds only in this session, and only while the key is as the change left it. */
function proofOf(visit: Visit, change: string, { id, dailyCredits, hasEnded }: OwnKey): string {
  return sealed(visit, 'done', change, id, dailyCredits, hasEnded).slice(0, 24)
}

/** The parameter by which the page after a change knows of it. */
export const doneParameter = (visit: Visit, change: Change, key: OwnKey): [string, string] => [
  'done',
  [change, key.id, proofOf(visit, change, key)].join('.'),
]

function limitSaved({ name, dailyCredits }: OwnKey): Html {
  const limit = dailyCredits === null ? 'has no daily limit' : `may spend ${counted(dailyCredits, 'credit')} a day`
  return html`The daily limit is saved. From its next call, ${named(name)} ${limit}.`
}

function revoked({ name, kind }: OwnKey): Html {
  return kind === 'key'
    ? html`The key is revoked. ${named(name)} no longer works.`
    : html`The app is disconnected. ${named(name)} must ask you again to get back in.`
}

/** What the address says was done, if that is true. */
export async function doneIn(visit: Visit, viewer: Viewer): Promise<{ news?: Content; justEnded?: OwnKey['kind'] }> {
  const [change = '', id = '', proof] = (visit.query.get('done') ?? '').split('.')
  const key = await findOwnKey(visit.site.database, viewer, id)
  if (!key || proof !== proofOf(visit, change, key)) return {}
  if (change === 'limit') return { news: notice('good', limitSaved(key)) }
  return { news: notice('good', revoked(key)), justEnded: key.kind }
}
