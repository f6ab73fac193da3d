import { filterEntries, isObject, type JsonObject } from '../json.js'
import { coversOtherPlans } from './plans.js'

/** One limit with an overlay's fields over its own. Neither has been checked yet. */
export function overlayLimit(base: unknown, over: unknown, plans: readonly string[]): unknown {
  if (!isObject(base) || !isObject(over)) return over
  const displaced = displacedBy(over)
  const kept = filterEntries(base, (_, key) => !displaced.includes(key))
  const amounts = ['max', 'burst'].filter((key) => key in over)
  return {
    ...kept,
    ...over,
    ...Object.fromEntries(amounts.map((key) => [key, overlayAmounts(kept[key], over[key], plans)])),
  }
}

/** The keys that would contradict what the overlay says of how the limit counts. */
function displacedBy(over: JsonObject): string[] {
  return [
    ...('window' in over ? ['period'] : []),
    ...('period' in over ? ['window', 'algorithm', 'burst'] : []),
    ...('algorithm' in over && over.algorithm !== 'bucket' ? ['burst'] : []),
  ]
}

/** A plan keeps its number, unless the overlay names it or has a `default`. */
function overlayAmounts(base: unknown, over: unknown, plans: readonly string[]): unknown {
  if (base === undefined || !isObject(over) || coversOtherPlans(over, plans)) return over
  return { ...(isObject(base) ? base : Object.fromEntries(plans.map((plan) => [plan, base]))), ...over }
}
