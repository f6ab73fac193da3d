import { idOf, keysOf } from '../lib/seed.js'
import { type Books, type Evidence, groupBy, type Judge, REFUSALS } from './evidence.js'

const total = (charges: Books['charges'] = []): number => charges.reduce((sum, { credits }) => sum + credits, 0)

function noOverdraft({ terms, books }: Evidence): string[] {
  const charges = groupBy(books.charges, ({ accountId }) => accountId)
  const allowances = new Map(books.balances.map((balance) => [balance.accountId, balance.allowances]))
  const overspent = terms.flatMap(({ credits }, account) => {
    const spent = total(charges.get(idOf('account', account)))
    const given = credits + (allowances.get(idOf('account', account)) ?? 0)
    return spent > given ? [`account ${account} spent ${spent} of ${given}`] : []
  })
  const negative = books.balances.filter(({ lowest }) => lowest < 0)
  return [...overspent, ...negative.map(({ accountId, lowest }) => `the balance of ${accountId} fell to ${lowest}`)]
}

function dailyLimitsHold({ terms, books, days }: Evidence): string[] {
  const charges = groupBy(books.charges, ({ keyId }) => keyId)
  return terms.flatMap(({ dailyCredits }, account) =>
    keysOf(account, 1).flatMap((key) => {
      const spent = total(charges.get(idOf('key', key)))
      const isOver = dailyCredits !== null && spent > dailyCredits * days
      return isOver ? [`key ${key} spent ${spent} with a daily limit of ${dailyCredits}`] : []
    }),
  )
}

function acknowledgedIsKept({ observations, books }: Evidence): string[] {
  const tags = new Map(books.notes.map(({ id, tag }) => [id, tag]))
  return observations
    .filter(({ tag, outcome, noteId }) => tag && outcome === 'ok' && tags.get(noteId as string) !== tag)
    .map(({ tag, noteId }) => `${tag} was answered with the note ${noteId}, which is not there`)
}

function chargedOnce({ books }: Evidence): string[] {
  const charges = groupBy(books.charges, ({ requestId }) => requestId)
  const repeated = [...groupBy(books.notes, ({ tag }) => tag)].filter(([, notes]) => notes.length > 1)
  const mischarged = books.notes.filter(({ requestId, price }) => total(charges.get(requestId)) !== price)
  return [
    ...repeated.map(([tag, notes]) => `${tag} was carried out ${notes.length} times`),
    ...mischarged.map(
      ({ tag, requestId, price }) => `${tag} costs ${price} and was charged ${total(charges.get(requestId))}`,
    ),
  ]
}

function noChargeWithoutResult({ books }: Evidence): string[] {
  const fulfilled = new Set(books.notes.map(({ requestId }) => requestId))
  return books.charges
    .filter(({ requestId }) => !fulfilled.has(requestId))
    .map(({ requestId, credits }) => `request ${requestId} was charged ${credits} and left no note`)
}

function refusedLeavesNothing({ observations, books }: Evidence): string[] {
  const attempts = groupBy(observations, ({ tag }) => tag)
  return books.notes
    .filter(({ tag }) => attempts.get(tag)?.every(({ outcome }) => REFUSALS.includes(outcome)))
    .map(({ tag }) => `${tag} was refused and left a note`)
}

export const MONEY_JUDGES: Record<string, Judge> = {
  'no balance below zero': noOverdraft,
  'no daily limit passed': dailyLimitsHold,
  'every acknowledged result is present': acknowledgedIsKept,
  'every result is made and charged once': chargedOnce,
  'no charge without a result': noChargeWithoutResult,
  'a refusal leaves nothing': refusedLeavesNothing,
  'no hold outlives its expiry': ({ books }) => books.holds.map(({ requestId }) => `request ${requestId} has a hold`),
  'credits verify agrees': ({ books }) => books.problems.map(({ account, problem }) => `${account}: ${problem}`),
}
