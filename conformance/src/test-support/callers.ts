import { limit, notesContract } from './notes-contract.js'
import { HttpError } from './notes-protocol.js'

/** Changes that add a header for keys, and let anybody read. */
export function withCallers(fields = {}) {
  return {
    plans: ['free', 'pro', 'guest'],
    auth: { header: 'X-API-Key', recheck: '1s', anonymous: { scopes: ['read'], plan: 'guest' } },
    limits: { budget: limit({ max: { free: 500, pro: 500, guest: 14 }, algorithm: 'sliding', ...fields }) },
  }
}

/** Who the notes server takes a caller without a key for. */
export function anonymousCaller({ auth }, has, ip, instance) {
  const { scopes, plan } = auth.anonymous
  return {
    account: has('anonymous-is-a-customer') ? 'acme' : 'broke',
    token: ip,
    ip: has('anonymous-shares-address') ? ip : `anonymous ${ip}`,
    plan: has('anonymous-on-a-paid-plan') ? 'pro' : plan,
    scopes,
    isAnonymous: true,
    instance,
  }
}

export function assertOpen(messages, has, challenge) {
  const { tools } = notesContract()
  const isClosed = ({ method, params }) =>
    method === 'tools/call' && (has('anonymous-cannot-call') || tools[params?.name]?.kind === 'acting')
  if (messages.some(isClosed) && !has('anonymous-gets-403'))
    throw new HttpError(401, 'Sign in.', { headers: challenge })
}
