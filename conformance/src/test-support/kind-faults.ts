import { calls, exchanges, exhaust, limited, quota } from './limited.js'
import { KEY_FAULTS, RUNNING_FAULTS, SPENDING_FAULTS } from './shop-faults.js'

/**
 * For each kind of limit that a contract can declare, servers that get that very kind wrong. A kind that has none
 * fails checks/faults.test.ts.
 */
export const KIND_FAULTS = {
  'counts: requests': [limited('limits.not-too-loose', 'one request too many', { counts: 'requests' }, { max: 7 })],
  'counts: messages': [limited('limits.not-too-loose', 'one too many', {}, { max: 7 })],
  'counts: calls': [limited('limits.not-too-loose', 'one too many calls', { ...calls, kind: 'acting' }, { max: 7 })],
  'counts: key-exchanges': [limited('limits.not-too-loose', 'one exchange too many', exchanges, { max: 11 })],
  'algorithm: sliding': [limited('limits.not-too-loose', 'a count that is not atomic', {}, { fault: 'racy-limits' })],
  'algorithm: bucket': [limited('limits.not-too-loose', 'a larger bucket', { algorithm: 'bucket' }, { max: 16 })],
  'period: month': [limited('limits.not-too-loose', 'a quota one too large', quota, { max: 10, target: exhaust })],
  'per: key': [limited('limits.independent', 'keys share a budget', { max: 20 }, { per: 'account' })],
  'per: user': [limited('limits.shared-by-keys', 'a user counted by key', { per: 'user' }, { per: 'key' })],
  'per: account': [limited('limits.shared-by-keys', 'an account counted by user', { per: 'account' }, { per: 'user' })],
  'per: ip': [limited('limits.forwarded-for', 'the header is trusted', exchanges, { fault: 'trusts-forwarded-for' })],

  'counts: running': RUNNING_FAULTS,
  'counts: credits': SPENDING_FAULTS,
  'counts: keys': KEY_FAULTS,
}
