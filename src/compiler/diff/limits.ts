import { isDeepStrictEqual } from 'node:util'
import { LONGEST_PERIOD_MS, maxOnPlan, reachMs } from '../../definition/limits.js'
import { own } from '../json.js'
import { COUNTS } from '../limits/counts.js'
import { PER } from '../limits/holders.js'
import { describeMeter, metersOf } from '../limits/meters.js'
import { selects } from '../limits/selection.js'
import { milliseconds } from '../units.js'
import type { Change, Contract, ContractLimit } from './contract.js'

/** A limit as it bears on the accounts of one plan. */
interface Budget {
  limit: ContractLimit
  max: number
  /** Of the old contract's tools, those that count. No existing agent calls a new one. */
  tools: string[]
}

/** A limit breaks agents unless the old limits already kept them within it, whatever it is now called. */
export function compareLimits(before: Contract, after: Contract): Change[] {
  const oldTools = Object.keys(before.tools ?? {})
  // Undefined stands for an account without a plan.
  const plans = [undefined, ...(before.plans ?? [])]
  const tightens = (limit: ContractLimit): boolean =>
    plans.some((plan) => {
      const newer = budgetOf(limit, after, plan, oldTools)
      const selectsNone =
        own(COUNTS, limit.counts ?? '')?.selectsTools && oldTools.length > 0 && newer.tools.length === 0
      const idle = newer.max === Infinity || selectsNone
      return (
        !idle &&
        !Object.values(before.limits ?? {}).some((old) => keepsWithin(budgetOf(old, before, plan, oldTools), newer))
      )
    })

  const removed = Object.keys(before.limits ?? {}).filter((name) => !own(after.limits, name))
  const changed = Object.entries(after.limits ?? {}).flatMap(([name, limit]): Change[] => {
    const path = `limits.${name}`
    const old = own(before.limits, name)
    const breaking = tightens(limit)
    if (!old) return [{ breaking, path, message: `added: ${describe(limit)}` }]
    const message = `${breaking ? 'lowered' : 'changed'} from ${describe(old)} to ${describe(limit)}`
    const sameWords = describe(old) === describe(limit)
    const main = sameWords
      ? { breaking, path, message: 'now holds some tools or plans to less' }
      : { breaking, path, message }
    return [...(breaking || !sameWords ? [main] : []), ...compareManner(old, limit, path)]
  })
  return [...changed, ...removed.map((name) => ({ breaking: false, path: `limits.${name}`, message: 'removed' }))]
}

function budgetOf(limit: ContractLimit, contract: Contract, plan: string | undefined, tools: string[]): Budget {
  const { plans = Object.keys(limit.max) } = contract
  const inForce = plans.find((one) => one === plan) ?? plans[0] ?? null
  const counts = (name: string): boolean => selects(limit, { name, kind: own(contract.tools, name)?.kind })
  return { limit, max: maxOnPlan(limit, inForce) ?? Infinity, tools: tools.filter(counts) }
}

function keepsWithin(older: Budget, newer: Budget): boolean {
  const [from, to] = [older.limit, newer.limit]
  const widerCounts = own(COUNTS, to.counts ?? '')?.diff.partOf ?? []
  const widerHolders = own(PER, to.per ?? 'key')?.diff.partOf ?? []
  const countsAsMuch = [to.counts, ...widerCounts].includes(from.counts)
  const sharedAsWidely = [to.per, ...widerHolders].includes(from.per)
  const sameTools = newer.tools.every((tool) => older.tools.includes(tool))
  return countsAsMuch && sharedAsWidely && sameTools && older.max * spansWithin(from, to) <= newer.max
}

/** A span that this version cannot read is taken for the longest that it can. */
function spanOf(limit: ContractLimit): { lengthMs: number; span?: string; isAligned?: boolean } {
  const [meter] = metersOf(limit)
  return { lengthMs: (meter && reachMs(meter)) ?? LONGEST_PERIOD_MS.month, ...(meter && describeMeter(meter).diff) }
}

/** How many of the old limit's spans one span of the new limit can touch. */
function spansWithin(from: ContractLimit, to: ContractLimit): number {
  const [older, newer] = [spanOf(from), spanOf(to)]
  const straddles = older.isAligned && newer.isAligned === false ? 1 : 0
  return Math.ceil(newer.lengthMs / older.lengthMs) + straddles
}

function describe(limit: ContractLimit): string {
  const { max, counts = 'messages', per, kind, tools, except } = limit
  const amount =
    typeof max === 'number'
      ? max
      : `(${Object.entries(max)
          .map((entry) => entry.join(' '))
          .join(', ')})`
  const { span } = spanOf(limit)
  const selection = [
    tools && `to ${tools.toSorted().join(', ')}`,
    except?.length && `except ${except.toSorted().join(', ')}`,
  ]
  return [amount, kind, counts, ...selection, `per ${span}`, per && `per ${per}`].filter(Boolean).join(' ')
}

function compareManner(before: ContractLimit, after: ContractLimit, path: string): Change[] {
  const [remembered, remembers] = [before, after].map(({ remember }) => (remember ? milliseconds(remember) : undefined))
  const memory = {
    breaking: Number(remembers) < Number(remembered),
    message: `changed from ${before.remember} to ${after.remember}`,
  }
  return [
    ...compareRefusal(before.refusal, after.refusal, `${path}.refusal`),
    ...(isDeepStrictEqual(remembered, remembers) ? [] : [{ ...memory, path: `${path}.remember` }]),
  ]
}

/** The official clients throw on an HTTP refusal, where they would hand a tool error to the model. */
export function compareRefusal(before: string | undefined, after: string | undefined, path: string): Change[] {
  if (before === after) return []
  const breaking = before === 'tool-error' && after === 'http'
  return [{ breaking, path, message: `changed from ${before ?? 'undeclared'} to ${after ?? 'undeclared'}` }]
}
