import { maxOnPlan, onPlan, reachMs } from '../../../src/definition/limits.js'
import { accountOf, type Terms } from '../../lib/seed.js'
import { groupBy, type Judge, type Observation } from '../evidence.js'
import { describe } from '../service-judges.js'
import { type Billing, databaseTime, type Entry, forgettings, type LimitsEvidence } from './evidence.js'

const chargesIn = (entries: Entry[]): Entry[] => entries.filter(({ kind }) => kind === 'call')
const spentIn = (entries: Entry[] = []): number => chargesIn(entries).reduce((sum, { amount }) => sum - amount, 0)
const dayOf = ({ at }: Entry): string => new Date(at).toISOString().slice(0, 10)

/** Only paid tools take a tag here, and none is ever free. */
const paidAnswers = (observations: Observation[]): Observation[] =>
  observations.filter(({ tag, outcome }) => tag && outcome === 'ok')

function accountsOf({ ledger, terms }: LimitsEvidence): (Terms & { account: number; entries: Entry[] })[] {
  return [...groupBy(ledger, ({ account }) => account)].map(([account, entries]) => ({
    ...(terms[account] as Terms),
    account,
    entries,
  }))
}

function spendingLimitsHold(evidence: LimitsEvidence): string[] {
  const { rules, outages, clock } = evidence
  return rules
    .filter(({ counts }) => counts === 'credits')
    .flatMap((rule) => {
      const lengthMs = reachMs(rule.meter)
      const crashes = forgettings(outages, lengthMs).map((at) => databaseTime(clock, at))
      const countedSince = (time: number): number =>
        Math.max(
          time - (rule.meter.kind === 'sliding' ? lengthMs : time % lengthMs),
          ...crashes.filter((at) => at < time),
        )
      return accountsOf(evidence).flatMap(({ account, plan, entries }) => {
        const max = maxOnPlan(rule, plan)
        if (max === undefined) return []
        const sums = entries.map(({ at: end }) =>
          spentIn(entries.filter(({ at }) => at >= countedSince(end) && at <= end)),
        )
        const most = Math.max(...sums)
        return most > max ? [`account ${account} spent ${most} of ${max} under ${rule.name}`] : []
      })
    })
}

function chargedAsTold({ observations, ledger, books }: LimitsEvidence): string[] {
  const entries = groupBy(ledger, ({ requestId }) => requestId)
  const mistold = paidAnswers(observations).flatMap((call) => {
    const { charge, credits = charge?.credits } = call
    const charged = charge && spentIn(entries.get(charge.requestId))
    const isTold = charge !== undefined && charge.credits === charged && credits === charged
    return isTold
      ? []
      : [`${describe(call)}, was charged ${charged}, and told ${credits} and in _meta ${charge?.credits}`]
  })
  // By its note, a call is found even if its client never had the answer.
  const ceilings = new Map(observations.map(({ tag, maxCredits }) => [tag, maxCredits]))
  const excessive = books.notes.filter(
    ({ tag, requestId }) => spentIn(entries.get(requestId)) > (ceilings.get(tag) ?? 0),
  )
  return [
    ...mistold,
    ...excessive.map(({ tag }) => `${tag} was charged more than its maxCredits of ${ceilings.get(tag)}`),
  ]
}

/** A replay is not charged, and its `_meta` names the request that was. */
function requestIdsFindEntries({ observations, ledger }: LimitsEvidence): string[] {
  const entries = new Map(chargesIn(ledger).map((entry) => [entry.requestId, entry]))
  const attempts = groupBy(observations, ({ tag }) => tag)
  return paidAnswers(observations)
    .filter((call) => {
      const { key, tag, requestId, charge } = call
      if (requestId === undefined) return true
      if (requestId === charge?.requestId) return entries.get(requestId)?.account !== accountOf(key)
      const mayHavePaid = (other: Observation): boolean =>
        other !== call && (other.requestId === undefined || other.requestId === charge?.requestId)
      return entries.has(requestId) || !attempts.get(tag)?.some(mayHavePaid)
    })
    .map((call) => `${describe(call)} as ${call.requestId}, and was charged as ${call.charge?.requestId}`)
}

/** Each day on which an account is charged has one allowance, of its plan's amount. */
function allowedOnceADay(evidence: LimitsEvidence): string[] {
  return accountsOf(evidence).flatMap(({ account, plan, entries }) => {
    const due = onPlan(evidence.allowance, plan) ?? 0
    return [...groupBy(entries, dayOf)].flatMap(([day, own]) => {
      const amounts = own.filter(({ kind }) => kind === 'allowance').map(({ amount }) => amount)
      const isRight =
        amounts.length === 0 ? due === 0 || spentIn(own) === 0 : amounts.length === 1 && amounts[0] === due
      return isRight
        ? []
        : [`account ${account} was allowed ${amounts.join(' and ') || 'nothing'} on ${day}, not ${due}`]
    })
  })
}

/** After each renewal an account has the new allowance, and of what it bought all that earlier allowances have spared. */
function allowanceNeverRollsOver(evidence: LimitsEvidence): string[] {
  return accountsOf(evidence).flatMap(({ account, credits, entries }) => {
    const found: string[] = []
    let [bought, allowed] = [credits, 0]
    for (const { kind, amount, balance } of entries) {
      if (kind === 'call') [bought, allowed] = [bought + Math.min(0, allowed + amount), Math.max(0, allowed + amount)]
      if (kind !== 'allowance') continue
      allowed = amount
      if (balance !== bought + allowed)
        found.push(`account ${account} was renewed to ${balance}, not ${bought + allowed}`)
    }
    return found
  })
}

export const PRICE_JUDGES: Record<string, Judge<LimitsEvidence>> = {
  'no limit on credits passed': spendingLimitsHold,
  'a call is charged what it is told, within maxCredits': chargedAsTold,
  'a request id finds its ledger entry': requestIdsFindEntries,
  'one allowance for each period': allowedOnceADay,
  'an allowance never rolls over': allowanceNeverRollsOver,
}

function usageEqualsLedger({ usage, ledger }: Billing): string[] {
  const charges = groupBy(chargesIn(ledger), (entry) => `account-${entry.account} ${entry.tool} ${dayOf(entry)}`)
  const paidTools = new Set(ledger.map(({ tool }) => tool))
  const due = [...charges].map(([row, entries]) => `${row}: ${entries.length} calls, ${spentIn(entries)} credits`)
  const reported = usage
    .filter(({ tool, credits }) => credits !== 0 || paidTools.has(tool))
    .map(({ account, tool, day, calls, credits }) => `${account} ${tool} ${day}: ${calls} calls, ${credits} credits`)
  return [
    ...due.filter((row) => !reported.includes(row)).map((row) => `usage lacks ${row}`),
    ...reported
      .filter((row, index) => !due.includes(row) || reported.indexOf(row) < index)
      .map((row) => `the ledger lacks ${row}`),
  ]
}

export const BILLING_JUDGES: Record<string, Judge<Billing>> = { 'usage equals the ledger': usageEqualsLedger }
