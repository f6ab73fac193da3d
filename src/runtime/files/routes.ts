import type { Definition } from '../../definition/definition.js'
import type { Database } from '../../store/database.js'
import { Queries } from '../../store/queries.js'
import { isUuid } from '../../store/uuid.js'
import { refusalForFailure } from '../failure.js'
import type { Places } from '../fairness/places.js'
import type { Turns } from '../fairness/turns.js'
import type { Incoming } from '../http/incoming.js'
import { REQUEST_ID_HEADER, type Reply, refusalReply } from '../http/reply.js'
import type { Logger } from '../log.js'
import { outageRefusal, Refusal } from '../refusal.js'
import type { Hooks } from '../service.js'
import { download } from './download.js'
import type { FileLinks } from './links.js'
import { Uploads } from './upload.js'

/** The link is the credential, so any page that holds one may use it. */
const HEADERS = {
  'access-control-allow-origin': '*',
  'access-control-allow-methods': 'GET, PUT',
  'access-control-allow-headers': 'Content-Type',
  'access-control-expose-headers': REQUEST_ID_HEADER,
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
  'cache-control': 'private, no-cache',
}

export type FileRoute = (token: string, incoming: Incoming) => Promise<Reply>

interface Parts {
  definition: Definition
  database: Database
  log: Logger
  links: FileLinks
  places: Places
  turns: Turns
}

export function fileRoute(parts: Parts, hooks: Hooks): FileRoute {
  const { definition, database, links, places, turns } = parts
  const uploads = new Uploads(definition, turns, hooks)

  async function answer(token: string, incoming: Incoming): Promise<Reply | Refusal> {
    if (incoming.method === 'OPTIONS') return { status: 204, headers: {}, body: null }
    const permit = links.verify(token)
    const method = incoming.method === 'HEAD' ? 'GET' : incoming.method
    if (permit?.method !== method || !isUuid(permit.id)) return new Refusal('invalid_link')

    const place = places.enter(permit.accountId)
    if (!place) return outageRefusal('overloaded', definition)
    const queries = new Queries(database, permit.accountId)
    try {
      if (method === 'GET') return await download(parts, permit, place, queries)
      return await uploads.receive(permit, incoming, place, queries)
    } finally {
      place.leave(incoming.client)
    }
  }

  return async (token, incoming) => {
    const outcome = await answer(token, incoming).catch((error) => refusalForFailure(error, parts, incoming.requestId))
    incoming.discardBody(definition.http.bodyTimeoutMs)
    const reply = outcome instanceof Refusal ? refusalReply(outcome, definition) : outcome
    return { ...reply, headers: { ...reply.headers, ...HEADERS } }
  }
}
