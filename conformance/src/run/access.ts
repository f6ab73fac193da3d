import type { Contract } from '../config/contract.js'
import { everyLimitOf } from '../config/contract.js'
import { maxFor } from '../config/limit.js'
import type { Key, Target } from '../config/target.js'

/** Where `primary` or `other` has keys of several plans, those that have less access serve only the checks of limits. */
export function setAsideKeysWithoutAccess(target: Target, contract: Contract): void {
  const enforced = everyLimitOf(contract).filter(({ counts, enforce }) => counts !== 'keys' && enforce !== false)
  const closedTo = ({ plan }: Key): number => enforced.filter((limit) => maxFor(limit, plan) === 0).length
  for (const role of ['primary', 'other'] as const) {
    const keys = target.keys[role]
    const fewest = Math.min(...keys.map(closedTo))
    target.keys[role] = keys.filter((key) => closedTo(key) === fewest)
    target.keys.byPlan.push(...keys.filter((key) => closedTo(key) > fewest))
  }
  target.key = target.keys.primary[0] ?? target.key
}
