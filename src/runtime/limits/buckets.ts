import { type Holder, type LimitRule, LONGEST_PERIOD_MS, type Meter, type Terms } from '../../definition/limits.js'
import type { Identity } from '../../store/identify.js'
import { type Bucket, hasHistory } from '../../store/manifest.js'

/** A person, or with no user a whole account. */
export interface Member {
  accountId: string
  user: string | null
}

/** Whose budgets a request uses. */
export interface Spender extends Member {
  keyId: string
  address: string
}

export function spenderOf({ account, user, keyId, isAnonymous }: Identity, address: string): Spender {
  // Those who pay share no budget with the anonymous callers at their address.
  return { accountId: account.id, user, keyId, address: isAnonymous ? `anonymous@${address}` : address }
}

interface Holding {
  /** What the ids of its buckets begin with. */
  subject(spender: Spender): string
  /** The same, where it takes no key and no address to tell. */
  subjectOfMember(member: Member): string | undefined
  /** Whose lock covers its buckets. */
  owner: 'accountId' | 'address'
}

const ofAccount = ({ accountId }: Member): string => accountId
const ofUser = ({ accountId, user }: Member): string | undefined => (user === null ? undefined : `${accountId} ${user}`)
const unknown = (): undefined => undefined

const HOLDINGS: Record<Holder, Holding> = {
  key: { subject: ({ keyId }) => keyId, subjectOfMember: unknown, owner: 'accountId' },
  // A key that names no user is a user of its own.
  user: { subject: (spender) => ofUser(spender) ?? spender.keyId, subjectOfMember: ofUser, owner: 'accountId' },
  account: { subject: ofAccount, subjectOfMember: ofAccount, owner: 'accountId' },
  ip: { subject: ({ address }) => address, subjectOfMember: unknown, owner: 'address' },
}

/** Ends the ids of the buckets that the store's look-up of a token fills, as a limit's name ends the others. */
export const EXCHANGE_BUCKETS = '(exchanges)'

type Span = Pick<Bucket, 'windowMs' | 'period'>

/** A meter in the store's terms. */
function spanOf(meter: Meter): Span {
  switch (meter.kind) {
    case 'sliding':
      return { windowMs: meter.windowMs, period: null }
    case 'fixed':
    case 'bucket':
      return { windowMs: meter.windowMs, period: meter.kind }
    case 'calendar':
      // These have one length and begin at multiples of it, and a minute need not wait for the disk.
      if (meter.period === 'minute' || meter.period === 'hour')
        return { windowMs: LONGEST_PERIOD_MS[meter.period], period: 'fixed' }
      return { windowMs: null, period: meter.period }
    case 'level':
      return { windowMs: null, period: 'level' }
  }
}

/** Where one limit's use is kept. */
export class Buckets {
  readonly needsAddress: boolean
  readonly hasHistory: boolean
  private readonly name: string
  private readonly holding: Holding
  private readonly span: Span

  constructor({ name, counts, per, meter }: Pick<LimitRule, 'name' | 'counts' | 'per' | 'meter'>) {
    // Credits are written under another lock, and must not be added to the calls of a limit that had the same name.
    this.name = counts === 'credits' ? `(credits) ${name}` : name
    this.holding = HOLDINGS[per]
    this.span = spanOf(meter)
    this.needsAddress = this.holding.owner === 'address'
    this.hasHistory = hasHistory(this.span)
  }

  of(spender: Spender, terms: Terms): Bucket {
    return this.bucket(this.holding.subject(spender), spender[this.holding.owner], terms)
  }

  /** The one bucket that all of a member's keys share, if there is one. */
  sharedBy(member: Member, terms: Terms): Bucket | undefined {
    const subject = this.holding.subjectOfMember(member)
    return subject === undefined ? undefined : this.bucket(subject, member.accountId, terms)
  }

  /** Neither the plan nor the length is part of the id, so use survives a change of either. */
  private bucket(subject: string, owner: string, terms: Terms): Bucket {
    const { windowMs, period } = this.span
    const bucket: Bucket = { id: `${subject} ${this.name}`, owner, windowMs, period }
    if (period === 'bucket') bucket.flow = { rate: terms.max, burst: terms.capacity }
    return bucket
  }
}
