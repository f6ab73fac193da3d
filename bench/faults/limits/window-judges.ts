import { type Terms as Allowed, type LimitRule, reachMs, termsOf } from '../../../src/definition/limits.js'
import { accountOf } from '../../lib/seed.js'
import { groupBy, type Judge, type Observation, REFUSALS } from '../evidence.js'
import { describe, RECOVER_WITHIN_MS } from '../service-judges.js'
import { CLOCK_ERROR_MS, forgettings, type LimitsEvidence, type Span, windowsOf } from './evidence.js'

/** What one account has asked of one limit. */
interface Tab extends Allowed {
  rule: LimitRule
  lengthMs: number
  title: string
  calls: Observation[]
}

/** For each fixed window, period and bucket. */
function tabsOf({ rules, observations, terms }: LimitsEvidence): Tab[] {
  return rules
    .filter(({ counts, meter }) => counts === 'calls' && meter.kind !== 'sliding')
    .flatMap((rule) => {
      const counted = observations.filter(({ tool }) => rule.tools.includes(tool))
      return [...groupBy(counted, ({ key }) => accountOf(key))].flatMap(([account, calls]) => {
        const allowed = termsOf(rule, terms[account]?.plan ?? null)
        const title = `${rule.name} of account ${account}`
        return allowed ? [{ ...allowed, rule, lengthMs: reachMs(rule.meter), title, calls }] : []
      })
    })
}

const isBucket = ({ rule }: Tab): boolean => rule.meter.kind === 'bucket'

/** The groups of admitted calls that were surely counted together: in one window, with no crash between that would empty it. */
function admittedTogether({ clock, outages }: LimitsEvidence, tab: Tab): Observation[][] {
  const crashes = forgettings(outages, tab.lengthMs)
  const crashesBefore = (time: number): number => crashes.filter((at) => at < time).length
  const admitted = tab.calls.filter(({ outcome }) => outcome === 'ok')
  const groups = groupBy(admitted, (call) => {
    const [first, last] = isBucket(tab) ? [0, 0] : windowsOf(clock, tab.lengthMs, call)
    const [before, after] = [crashesBefore(call.sentAt), crashesBefore(call.endedAt)]
    return first === last && before === after ? `${first} ${before}` : 'unsure'
  })
  groups.delete('unsure')
  return [...groups.values()]
}

function windowsHold(evidence: LimitsEvidence): string[] {
  return tabsOf(evidence)
    .filter((tab) => !isBucket(tab))
    .flatMap((tab) =>
      admittedTogether(evidence, tab)
        .filter(({ length }) => length > tab.max)
        .map(({ length }) => `${tab.title} admitted ${length} of ${tab.max} in one window`),
    )
}

/** By how many calls the worst stretch of these exceeds what flowed into the bucket during it. */
function deepestDraw({ max, lengthMs }: Tab, admitted: Span[]): number {
  const byEnd = admitted.toSorted((one, other) => one.endedAt - other.endedAt)
  const draws = admitted.map(({ sentAt: start }) => {
    const later = byEnd.filter(({ sentAt }) => sentAt >= start)
    return Math.max(
      ...later.map(({ endedAt }, index) => index + 1 - ((endedAt - start + CLOCK_ERROR_MS) * max) / lengthMs),
    )
  })
  return Math.max(...draws)
}

function bucketsHold(evidence: LimitsEvidence): string[] {
  return tabsOf(evidence)
    .filter(isBucket)
    .flatMap((tab) =>
      admittedTogether(evidence, tab)
        .map((admitted) => deepestDraw(tab, admitted))
        .filter((draw) => draw > tab.capacity)
        .map((draw) => `${tab.title} admitted a burst of ${draw.toFixed(1)}, where ${tab.capacity} are allowed`),
    )
}

/** All that may have been admitted. Where the client had no clear answer, that may have been after it stopped waiting. */
function possibleUses({ outages }: LimitsEvidence, { calls }: Tab): Span[] {
  return calls
    .filter(({ outcome }) => !REFUSALS.includes(outcome))
    .map(({ outcome, sentAt, endedAt }) => {
      if (outcome === 'ok') return { sentAt, endedAt }
      const waitedOut = outages.filter(({ from }) => from <= endedAt).map(({ until }) => until)
      return { sentAt, endedAt: Math.max(endedAt, ...waitedOut) + RECOVER_WITHIN_MS }
    })
}

/** The most that can have been in use when `call` was answered. */
function mostInUse({ clock }: LimitsEvidence, tab: Tab, uses: Span[], call: Span): number {
  const earlier = uses.filter(({ sentAt }) => sentAt < call.endedAt)
  if (!isBucket(tab)) {
    const [window] = windowsOf(clock, tab.lengthMs, call)
    return earlier.filter((use) => windowsOf(clock, tab.lengthMs, use)[1] >= window).length
  }
  const ages = earlier.map(({ endedAt }) => Math.max(0, call.sentAt - endedAt - CLOCK_ERROR_MS)).sort((a, b) => a - b)
  return Math.ceil(Math.max(0, ...ages.map((ageMs, index) => index + 1 - (ageMs * tab.max) / tab.lengthMs)))
}

/** A refusal by a limit says that all of it is used, and `r` says how much is. */
function onlyAdmittedCallsCount(evidence: LimitsEvidence): string[] {
  return tabsOf(evidence).flatMap((tab) => {
    const uses = possibleUses(evidence, tab)
    return tab.calls.flatMap((call) => {
      const remaining = call.limit === tab.rule.name ? 0 : call.remaining?.[tab.rule.name]
      if (remaining === undefined) return []
      const [told, most] = [tab.capacity - remaining, mostInUse(evidence, tab, uses, call)]
      return told > most ? [`${describe(call)}, with ${told} of ${tab.title} used by ${most} calls`] : []
    })
  })
}

function remainingNeverRepeats(evidence: LimitsEvidence): string[] {
  return tabsOf(evidence)
    .filter((tab) => !isBucket(tab))
    .flatMap((tab) =>
      admittedTogether(evidence, tab)
        .flatMap((admitted) => [...groupBy(admitted, ({ remaining }) => remaining?.[tab.rule.name])])
        .filter(([remaining, told]) => remaining === undefined || told.length > 1)
        .map(([remaining, told]) => `${tab.title} told ${told.length} calls of one window r=${remaining ?? 'nothing'}`),
    )
}

/** Each answer between one change and the next names the new number, and refuses if and only if that is 0. */
function ownTermsHold({ changes, observations }: LimitsEvidence): string[] {
  return changes.flatMap(({ account, limit, max, doneAt }) => {
    const next = changes.find((change) => change.account === account && change.from >= doneAt)
    return observations
      .filter(
        ({ key, sentAt, endedAt }) =>
          accountOf(key) === account && sentAt >= doneAt && endedAt <= (next?.from ?? endedAt),
      )
      .filter(({ outcome }) => outcome === 'ok' || REFUSALS.includes(outcome))
      .filter(({ outcome, quotas }) => quotas?.[limit] !== max || outcome !== (max === 0 ? 'not_in_plan' : 'ok'))
      .map((call) => `${describe(call)} with q=${call.quotas?.[limit]}, after ${limit} was set to ${max}`)
  })
}

export const WINDOW_JUDGES: Record<string, Judge<LimitsEvidence>> = {
  'no fixed window or period passed': windowsHold,
  'no bucket overdrawn': bucketsHold,
  'only admitted calls use a limit': onlyAdmittedCallsCount,
  'RateLimit never repeats within a window': remainingNeverRepeats,
  'limits set holds from the next request': ownTermsHold,
}
