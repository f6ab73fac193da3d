import type { Holder } from '../../definition/limits.js'

/** All that the compiler knows of one value of `per`. */
interface Per {
  /** For sentences. */
  noun: string
  /** Whether it belongs to one account, and so has that account's plan and own terms. */
  hasPlan: boolean
  page: { forEach: string; note?: string }
  /** A limit for each of these holds this one back as well. */
  partOf: readonly Holder[]
}

export const PER: Record<Holder, Per> = {
  key: { noun: 'key', hasPlan: true, page: { forEach: 'Key' }, partOf: ['account'] },
  user: {
    noun: 'user',
    hasPlan: true,
    page: { forEach: 'User, all keys together', note: 'A key that names no user counts as a user of its own.' },
    partOf: ['account'],
  },
  account: { noun: 'account', hasPlan: true, page: { forEach: 'Account, all keys together' }, partOf: [] },
  ip: {
    noun: 'address',
    hasPlan: false,
    page: { forEach: 'IP address', note: 'IPv6 addresses count by their /64 network.' },
    partOf: [],
  },
}
