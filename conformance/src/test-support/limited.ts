import { limit } from './notes-contract.js'

/** The contract declares one limit. The server has a fault, or enforces that limit with other fields. */
export function limited(check, name, declared, { fault, target, ...fields } = {}) {
  const written = { max: 6, window: '2s', algorithm: 'sliding', ...declared }
  if (written.period) written.window = undefined
  const enforced = { budget: limit({ ...written, ...fields }) }
  const contract = { plans: ['free', 'pro'], limits: { budget: limit(written) } }
  return { check, name, fault, contract, enforced, target }
}

export const calls = { counts: 'calls', refusal: 'tool-error' }
export const exchanges = { counts: 'key-exchanges', per: 'ip', max: 10 }
export const quota = { ...calls, per: 'account', period: 'month', max: 9 }
export const exhaust = { allow: { writes: true, exhaust: ['budget'] } }
export const freshKeys = { ...exhaust, hooks: { setup: 'echo {}' } }
