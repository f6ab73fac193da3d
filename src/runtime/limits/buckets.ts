import type { Holder, LimitRule, Meter } from '../../definition/limits.js'
import type { Bucket } from '../../store/admit.js'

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

export type Span = Pick<Bucket, 'windowMs' | 'period'>

/** A meter in the store's terms. */
export function spanOf(meter: Meter): Span {
  switch (meter.kind) {
    case 'sliding':
      return { windowMs: meter.windowMs, period: null }
    case 'calendar':
      return { windowMs: null, period: meter.period }
  }
}

/** Where one limit's use is kept. */
export class Buckets {
  readonly needsAddress: boolean
  private readonly name: string
  private readonly holding: Holding
  private readonly span: Span

  constructor({ name, per, meter }: Pick<LimitRule, 'name' | 'per' | 'meter'>) {
    this.name = name
    this.holding = HOLDINGS[per]
    this.span = spanOf(meter)
    this.needsAddress = this.holding.owner === 'address'
  }

  of(spender: Spender): Bucket {
    return this.bucket(this.holding.subject(spender), spender[this.holding.owner])
  }

  /** The one quota that all of a member's keys share, if the limit is such a quota. */
  quotaOf(member: Member): Bucket | undefined {
    const subject = this.holding.subjectOfMember(member)
    return subject === undefined || this.span.period === null ? undefined : this.bucket(subject, member.accountId)
  }

  /** Neither the plan nor the length is part of the id, so use survives a change of either. */
  private bucket(subject: string, owner: string): Bucket {
    return { id: `${subject} ${this.name}`, owner, windowMs: this.span.windowMs, period: this.span.period }
  }
}
