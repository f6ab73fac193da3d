import { isObject, type JsonObject, valueAt } from '../json.js'
import { COUNTINGS, type Counting } from './limit.js'

const USUAL_MEMORY = '900s'
const USUAL_WAIT_FOR_A_SEAT = '2s'

/** The keys that would contradict what the overlay says of how the limit counts. */
function displacedBy(over: JsonObject): string[] {
  return [
    ...('window' in over ? ['period'] : []),
    ...('period' in over ? ['window', 'algorithm', 'burst'] : []),
    ...('algorithm' in over && over.algorithm !== 'bucket' ? ['burst'] : []),
  ]
}

/** A plan keeps its number, unless the overlay names it or has a `default`. */
function overlaidAmount(base: unknown, over: unknown, plans: string[]): unknown {
  if (!isObject(over) || plans.length === 0) return isObject(base) && isObject(over) ? { ...base, ...over } : over
  const forEach = (amount: unknown): JsonObject => Object.fromEntries(plans.map((plan) => [plan, amount]))
  const { default: usual, ...named } = over
  if (usual !== undefined && !plans.includes('default')) return { ...forEach(usual), ...named }
  return { ...(isObject(base) || base === undefined ? base : forEach(base)), ...over }
}

/** A contract's limit, or a new one, with an overlay's fields. Its values are checked as part of the contract. */
export function overlaidLimit(base: JsonObject | undefined, over: JsonObject, plans: string[]): JsonObject {
  const kept = Object.fromEntries(Object.entries(base ?? {}).filter(([key]) => !displacedBy(over).includes(key)))
  const limit = { ...kept, ...over }
  for (const key of ['max', 'burst']) if (key in over) limit[key] = overlaidAmount(kept[key], over[key], plans)

  // What is new gets the defaults that it would get in a spec.
  if (limit.window && !base?.window) limit.algorithm ??= 'sliding'
  const counting = valueAt(COUNTINGS, [String(limit.counts)]) as Counting | undefined
  if (!counting || (base && base.enforce !== false)) return limit
  if (limit.enforce !== false && limit.counts !== 'keys') limit.refusal ??= counting.usualRefusal
  if (counting.isOfNewKeys) limit.remember ??= USUAL_MEMORY
  if (limit.counts === 'running') limit.retryAfter ??= USUAL_WAIT_FOR_A_SEAT
  return limit
}
