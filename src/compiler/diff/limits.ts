import type { ByPlan } from '../../definition/limits.js'
import { own } from '../json.js'
import type { Duration } from '../spec.js'
import { inSeconds, milliseconds } from '../units.js'
import { change } from './changes.js'
import type { Change, Contract, ContractLimit } from './contract.js'
import { tightens } from './tightening.js'

/** A limit breaks agents unless the old limits already kept them within it, whatever it is now called. */
export function compareLimits(before: Contract, after: Contract): Change[] {
  const removed = Object.keys(before.limits ?? {}).filter((name) => !own(after.limits, name))
  const changed = Object.entries(after.limits ?? {}).flatMap(([name, limit]): Change[] => {
    const path = `limits.${name}`
    const old = own(before.limits, name)
    const breaking = tightens(limit, before, after)
    if (!old) return [change(breaking, path, `added: ${describe(limit)}`)]
    const message = changeInWords(old, limit, breaking)
    return [...(message ? [change(breaking, path, message)] : []), ...compareManner(old, limit, path)]
  })
  return [...changed, ...removed.map((name) => change(false, `limits.${name}`, 'removed'))]
}

function changeInWords(before: ContractLimit, after: ContractLimit, breaking: boolean): string | undefined {
  const [older, newer] = [describe(before), describe(after)]
  if (older === newer) return breaking ? 'now holds some tools or plans to less' : undefined
  if (describe({ ...before, enforce: after.enforce }) === newer)
    return after.enforce === false ? 'is no longer enforced' : 'is now enforced'
  return `${breaking ? 'lowered' : 'changed'} from ${older} to ${newer}`
}

export function amountInWords(amount: ByPlan): string {
  if (typeof amount === 'number') return `${amount}`
  const plans = Object.entries(amount).toSorted(([a], [b]) => a.localeCompare(b, 'en'))
  return `(${plans.map((entry) => entry.join(' ')).join(', ') || 'unlimited'})`
}

function describe(limit: ContractLimit): string {
  const { max, counts = 'messages', per, kind, tools, except, window, period, algorithm = 'sliding' } = limit
  const span = window ? inSeconds(milliseconds(window)) : period
  const words = [
    amountInWords(max),
    kind,
    counts === 'running' ? (max === 1 ? 'running call' : 'running calls') : counts,
    tools && `${counts === 'credits' ? 'for' : 'to'} ${tools.toSorted().join(', ')}`,
    except?.length && `except ${except.toSorted().join(', ')}`,
    span && `per ${window && algorithm !== 'sliding' && algorithm !== 'bucket' ? `${algorithm} ${span}` : span}`,
    per && `per ${per}`,
    algorithm === 'bucket' && `with bursts of ${amountInWords(limit.burst ?? max)}`,
    limit.enforce === false && '(not enforced)',
  ]
  return words.filter(Boolean).join(' ')
}

const fromTo = (before: string | undefined, after: string | undefined): string =>
  `changed from ${before ?? 'undeclared'} to ${after ?? 'undeclared'}`

const lengthOf = (duration: Duration | undefined): number | undefined => (duration ? milliseconds(duration) : undefined)

function compareManner(before: ContractLimit, after: ContractLimit, path: string): Change[] {
  const durations = (['remember', 'retryAfter'] as const).flatMap((key) => {
    const [older, newer] = [lengthOf(before[key]), lengthOf(after[key])]
    // A key that is forgotten sooner is a new exchange more often.
    const breaking = key === 'remember' && Number(newer) < Number(older)
    return older === newer ? [] : [change(breaking, `${path}.${key}`, fromTo(before[key], after[key]))]
  })
  const bothRefuse = before.enforce !== false && after.enforce !== false
  const isSameLink = before.upgradeUrl === after.upgradeUrl
  return [
    ...(bothRefuse ? compareRefusal(before.refusal, after.refusal, `${path}.refusal`) : []),
    ...durations,
    ...(isSameLink ? [] : [change(false, `${path}.upgradeUrl`, fromTo(before.upgradeUrl, after.upgradeUrl))]),
  ]
}

/** The official clients throw on an HTTP refusal, where they would hand a tool error to the model. */
export function compareRefusal(before: string | undefined, after: string | undefined, path: string): Change[] {
  return before === after ? [] : [change(before === 'tool-error' && after === 'http', path, fromTo(before, after))]
}
