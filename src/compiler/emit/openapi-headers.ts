import { REQUEST_ID_HEADER } from '../../runtime/http/reply.js'
import { mapValues } from '../json.js'

const header = (description: string, type = 'string'): object => ({ description, schema: { type } })

const RETRY_AFTER = { 'Retry-After': header('Whole seconds to wait.', 'integer') }
const BY_STATUS: Record<string, object> = {
  401: { 'WWW-Authenticate': header('A Bearer challenge.') },
  405: { Allow: header('The methods that this path takes.') },
  429: RETRY_AFTER,
  503: RETRY_AFTER,
}
const REQUEST_ID = { [REQUEST_ID_HEADER]: header("The request's id.") }
const RATE_LIMIT = {
  RateLimit: header('For a valid key: what is left of each limit, and when there is more.'),
  'RateLimit-Policy': header("For a valid key: each limit's number and span."),
}
/** These are answered before any limit is read. */
const BEFORE_ADMISSION = ['401', '405', '406', '408', '415']

/** Gives each of an operation's responses its headers. */
export function withHeaders(responses: Record<string, object>, tellsOfLimits = false): object {
  return mapValues(responses, (response, status) => ({
    ...response,
    headers: {
      ...BY_STATUS[status],
      ...(status !== '401' && REQUEST_ID),
      ...(tellsOfLimits && !BEFORE_ADMISSION.includes(status) && RATE_LIMIT),
    },
  }))
}
