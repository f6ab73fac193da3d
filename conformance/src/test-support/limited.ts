import { LIMIT_WORDS } from './limit-answers.js'
import { limit, notesContract } from './notes-contract.js'

/** The contract declares one limit. The server has a fault, or enforces that limit with other fields. */
export function limited(check, name, declared, { fault, target, ...fields } = {}) {
  const written = { max: 6, window: '2s', algorithm: 'sliding', ...declared }
  if (written.period) Object.assign(written, { window: undefined, algorithm: undefined })
  const enforced = { budget: limit({ ...written, ...fields }) }
  const contract = { plans: ['free', 'pro'], limits: { budget: limit(written) } }
  return { check, name, fault, contract, enforced, target }
}

export const SAYING_ALL = { ...LIMIT_WORDS, http: { ...notesContract().http, rateLimitHeaders: true } }

/** As `limited`, with a window of a minute that passes in a time warp, and with sentences and headers. */
export function warped(check, name, declared, server, status) {
  const entry = limited(check, name, { window: '1m', ...declared }, server)
  return { ...entry, contract: { ...entry.contract, ...SAYING_ALL }, status, warpedFrom: '10:20:30' }
}

export const calls = { counts: 'calls', refusal: 'tool-error' }
export const exchanges = { counts: 'key-exchanges', per: 'ip', max: 10 }
export const quota = { ...calls, per: 'account', period: 'month', max: 9 }
export const exhaust = { allow: { writes: true, exhaust: ['budget'] } }
export const freshKeys = { ...exhaust, hooks: { setup: 'echo {}' } }
