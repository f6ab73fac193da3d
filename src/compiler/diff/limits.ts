import { isDeepStrictEqual } from 'node:util'
import { own } from '../json.js'
import { DAY, milliseconds } from '../units.js'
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
      const idle =
        newer.max === Infinity || (limit.counts === 'calls' && oldTools.length > 0 && newer.tools.length === 0)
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
  const { max, kind, except } = limit
  const { plans = Object.keys(max) } = contract
  const inForce = plans.find((one) => one === plan) ?? plans[0] ?? ''
  const counts = (tool: string): boolean =>
    (!kind || own(contract.tools, tool)?.kind === kind) &&
    (limit.tools?.includes(tool) ?? true) &&
    !except?.includes(tool)
  const most = typeof max === 'number' ? max : (own(max, inForce) ?? Infinity)
  return { limit, max: most, tools: tools.filter(counts) }
}

function keepsWithin(older: Budget, newer: Budget): boolean {
  const [from, to] = [older.limit, newer.limit]
  const countsAsMuch = from.counts === to.counts || (from.counts === 'messages' && to.counts === 'calls')
  const sharedAsWidely = from.per === to.per || (from.per === 'account' && to.per !== 'ip')
  const sameTools = newer.tools.every((tool) => older.tools.includes(tool))
  return countsAsMuch && sharedAsWidely && sameTools && older.max * spansWithin(from, to) <= newer.max
}

/** How many of the old limit's spans one span of the new limit can touch. */
function spansWithin(from: ContractLimit, to: ContractLimit): number {
  const length = ({ window, period }: ContractLimit): number =>
    window ? milliseconds(window) : period === 'day' ? DAY : 31 * DAY
  const straddles = from.period && to.window ? 1 : 0
  return Math.ceil(length(to) / length(from)) + straddles
}

function describe({ max, counts = 'messages', per, window, period, kind, tools, except }: ContractLimit): string {
  const amount =
    typeof max === 'number'
      ? max
      : `(${Object.entries(max)
          .map((entry) => entry.join(' '))
          .join(', ')})`
  const span = window ? `${milliseconds(window) / 1000}s` : period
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
