import type { LimitRule } from '../../definition/definition.js'
import type { Charge } from '../../store/admit.js'
import type { Identity } from '../../store/identify.js'
import { Refusal, timeInSentence } from '../refusal.js'

export interface LimitCharge extends Charge {
  limit: LimitRule
}

/** Use is counted on such a plan too, so that it is there after a change to another. */
export const UNLIMITED = Number.MAX_SAFE_INTEGER
const DAY_MS = 24 * 60 * 60 * 1000
const LONGEST_PERIOD_MS = { day: DAY_MS, month: 31 * DAY_MS }

function subjectOf({ per }: LimitRule, { keyId, user, account }: Identity, address: string): string {
  if (per === 'ip') return address
  if (per === 'account') return account.id
  // A key that names no user is a user of its own.
  return per === 'user' && user !== null ? `${account.id} ${user}` : keyId
}

export function chargeFor(
  limit: LimitRule,
  identity: Identity,
  address: string,
  need: number,
  take: number,
): LimitCharge {
  const { name, max, windowMs, period } = limit
  const plan = identity.account.plan as string
  return {
    limit,
    // Neither the plan nor the length is part of the id, so use survives a change of either.
    bucket: {
      id: `${subjectOf(limit, identity, address)} ${name}`,
      owner: limit.per === 'ip' ? address : identity.account.id,
      windowMs,
      period,
    },
    max: typeof max === 'number' ? max : Object.hasOwn(max, plan) ? (max[plan] as number) : UNLIMITED,
    need,
    take,
  }
}

/** How far back each limit can look, by the word that ends its buckets' ids. */
export function reachOfLimits(limits: readonly LimitRule[]): Record<string, number> {
  return Object.fromEntries(
    limits.map(({ name, counts, windowMs, period }) => [
      counts === 'key-exchanges' ? '(exchanges)' : name,
      period ? LONGEST_PERIOD_MS[period] : (windowMs as number),
    ]),
  )
}

/** Whatever a limit counts is worded with one of these nouns first. */
function wordsFor({ name, wording }: LimitRule, max: number): Record<string, string | number> {
  const counts = max === 1 ? wording.counts.replace(/\b(call|message|exchange)s\b/, '$1') : wording.counts
  return { limit: name, max, ...wording, counts }
}

export function limitRefusal(
  limit: LimitRule,
  max: number,
  { waitMs, freeAt }: { waitMs: number; freeAt?: Date },
): Refusal {
  const values = wordsFor(limit, max)
  const data = { limit: limit.name }
  return limit.period && freeAt
    ? new Refusal('quota_exceeded', { values: { ...values, resetsAt: timeInSentence(freeAt) }, waitMs, data })
    : new Refusal('rate_limited', { values, waitMs, data })
}

/** No wait makes room for such a batch, but a 429 must name one. */
export function oversizedBatchRefusal({ limit, max }: LimitCharge): Refusal {
  return new Refusal('batch_over_limit', {
    values: wordsFor(limit, max),
    waitMs: limit.windowMs ?? DAY_MS,
    data: { limit: limit.name },
  })
}
