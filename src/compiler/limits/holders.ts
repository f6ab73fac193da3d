import type { Holder } from '../../definition/limits.js'

/** All that the compiler knows of one value of `per`. */
interface Per {
  /** For sentences. */
  noun: string
  check: { hasPlan: boolean }
  page: { forEach: string; note?: string }
  diff: {
    /** A limit for each of these holds this one back as well. */
    partOf: readonly Holder[]
  }
}

export const PER: Record<Holder, Per> = {
  key: { noun: 'key', check: { hasPlan: true }, page: { forEach: 'Key' }, diff: { partOf: ['account'] } },
  user: {
    noun: 'user',
    check: { hasPlan: true },
    page: { forEach: 'User, all keys together', note: 'A key that names no user counts as a user of its own.' },
    diff: { partOf: ['account'] },
  },
  account: {
    noun: 'account',
    check: { hasPlan: true },
    page: { forEach: 'Account, all keys together' },
    diff: { partOf: [] },
  },
  ip: {
    noun: 'address',
    check: { hasPlan: false },
    page: { forEach: 'IP address', note: 'IPv6 addresses count by their /64 network.' },
    diff: { partOf: [] },
  },
}
