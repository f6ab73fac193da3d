import { calls, exchanges, exhaust, freshKeys, limited, quota, warped } from './limited.js'
import { KEY_FAULTS, RUNNING_FAULTS, SPENDING_FAULTS } from './shop-faults.js'

const minute = { period: 'minute' }
const fixed = { algorithm: 'fixed' }
const bursting = { algorithm: 'bucket', max: 10, burst: 20 }
const hourly = { ...quota, period: 'hour' }
const daily = { ...quota, period: 'day' }
const closed = { ...calls, max: { free: 6, pro: 0 } }
const slidingInstead = (window) => ({ period: undefined, window, algorithm: 'sliding' })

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
  'algorithm: fixed': [
    warped('limits.boundary', 'a fixed window that slides', fixed, { algorithm: 'sliding' }),
    warped('limits.boundary', 'a fixed window that is a bucket', fixed, { algorithm: 'bucket' }),
    warped('limits.boundary', 'one too many in a fixed window', fixed, { max: 7 }),
    warped(
      'limits.not-too-loose',
      'one too many in a fixed hour',
      { ...fixed, ...calls, window: '1h' },
      { max: 7, target: exhaust },
    ),
  ],
  'algorithm: bucket': [
    limited('limits.not-too-loose', 'a larger bucket', { algorithm: 'bucket' }, { max: 16 }),
    warped('limits.not-too-tight', 'a bucket without its burst', bursting, { burst: undefined }),
    warped('limits.not-too-loose', 'a larger burst', bursting, { burst: 24 }),
    warped('limits.not-too-loose', 'a burst that is one too large', bursting, { burst: 21 }),
    warped(
      'limits.not-too-loose',
      "another plan's burst",
      { ...bursting, burst: { free: 12, pro: 20 } },
      { burst: 20 },
    ),
    warped('limits.refill', 'a whole burst in each window', bursting, { max: 20 }),
    warped('limits.refill', 'half as fast again', bursting, { max: 15 }),
    warped('limits.refill', 'twice as fast, in a small bucket', { ...bursting, max: 4, burst: 8 }, { max: 8 }),
    warped('limits.refill', 'a burst that comes back slowly', bursting, { max: 7 }),
  ],
  'period: minute': [
    warped('limits.boundary', 'a minute that slides', minute, slidingInstead('1m')),
    warped('limits.boundary', 'one too few in a minute', minute, { max: 5 }),
    warped('limits.not-too-loose', 'one too many in a minute', minute, { max: 7 }),
    warped(
      'limits.boundary',
      'a minute from the first request',
      minute,
      { ...slidingInstead('1m'), algorithm: 'anchored' },
      'warning',
    ),
  ],
  'period: hour': [
    warped('limits.not-too-loose', 'one too many in an hour', hourly, { max: 10, target: exhaust }),
    warped('limits.retry-after', 'an hour that is a day', hourly, { period: 'day', target: exhaust }),
    warped('limits.retry-after', 'an hour that is a minute', hourly, { period: 'minute', target: exhaust }),
    warped(
      'limits.retry-after',
      'an hour that slides',
      hourly,
      { ...slidingInstead('1h'), target: exhaust },
      'warning',
    ),
  ],
  'period: day': [warped('limits.not-too-tight', 'one too few in a day', daily, { max: 8, target: freshKeys })],
  'period: month': [limited('limits.not-too-loose', 'a quota one too large', quota, { max: 10, target: exhaust })],
  'per: key': [limited('limits.independent', 'keys share a budget', { max: 20 }, { per: 'account' })],
  'per: user': [limited('limits.shared-by-keys', 'a user counted by key', { per: 'user' }, { per: 'key' })],
  'per: account': [limited('limits.shared-by-keys', 'an account counted by user', { per: 'account' }, { per: 'user' })],
  'per: ip': [limited('limits.forwarded-for', 'the header is trusted', exchanges, { fault: 'trusts-forwarded-for' })],
  'kind: reading': [
    limited('limits.coverage', 'a selected tool is free', { ...calls, kind: 'reading' }, { except: ['list_notes'] }),
  ],
  'kind: acting': [
    limited('limits.exempt', 'the other kind is counted', { ...calls, kind: 'acting' }, { kind: undefined }),
  ],
  'refusal: http': [
    limited('limits.refusal-style', 'a tool error for a 429', { counts: 'calls' }, { refusal: 'tool-error' }),
  ],
  'refusal: tool-error': [limited('limits.refusal-style', 'a 429 for a tool error', calls, { refusal: 'http' })],
  'enforce: false': [
    warped('limits.unenforced', 'a window that is enforced after all', { enforce: false }, { enforce: true }),
    warped(
      'limits.unenforced',
      'a quota that is enforced after all',
      { ...quota, enforce: false },
      { enforce: true, target: exhaust },
    ),
  ],
  'max: 0': [
    warped('limits.no-access', '0 is taken for no limit', closed, { max: { free: 6 } }),
    warped('limits.no-access', 'a plan of 0 gets one tool', closed, { except: ['list_notices'] }),
    warped('limits.no-access', 'a plan of 0 gets in by a batch', closed, { fault: 'batches-pass-call-limits' }),
    warped('limits.no-access', 'a plan of 0 is told to wait', closed, { fault: 'promises-a-wait' }),
    warped('limits.no-access', 'a plan of 0 gets 429', { max: closed.max }, { fault: 'no-access-is-429' }),
    warped(
      'limits.no-access',
      'a plan of 0 loses other tools',
      { ...closed, tools: ['list_notes'] },
      { tools: undefined },
    ),
  ],

  'counts: running': RUNNING_FAULTS,
  'counts: credits': SPENDING_FAULTS,
  'counts: keys': KEY_FAULTS,
}
