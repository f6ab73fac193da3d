import {
  countsNewKeys,
  type DeclaredLimit,
  dependsOnPlan,
  isMetered,
  type Limit,
  maxFor,
  type NamedLimit,
  plansNamedBy,
} from '../../config/limit.js'
import type { Key } from '../../config/target.js'
import type { Run } from '../../run/run.js'
import { declared, OutOfTime, Skip } from '../../verdict.js'

/** One limit, as it applies to one plan. */
export interface Subject<Of = Limit> {
  name: string
  limit: Of
  plan?: string
  /** Undefined when no key has the plan. */
  key?: Key
}

/** The longest that the kit sits out unasked. */
export const SHORT_WINDOW = 3000

/** Draining a limit takes about two of its windows, and shuts the key out meanwhile. */
export function assertHasTimeFor({ setting }: Run, { windowMs, isAdvertised }: Limit): void {
  if (windowMs <= SHORT_WINDOW) return
  if (isAdvertised) throw new Skip('The kit drains a long window only where a contract declares it.', 'contract')
  if (setting.isFirstLook) throw new OutOfTime()
}

export function liveKeys(run: Run): Key[] {
  return [...run.target.keys.primary, ...run.target.keys.other, ...run.target.keys.byPlan]
}

/** Windows first, then quotas, which stay used up, and the address budget last, as it shuts out new keys. */
export function subjectsOf(run: Run): Subject[] {
  const { limits } = run.contract
  declared(limits.length > 0, 'limits')
  const turn = (limit: Limit): number => (countsNewKeys(limit) ? 2 : Number(limit.isQuota))
  return limits
    .toSorted((a, b) => turn(a) - turn(b))
    .flatMap((limit) => subjectsFor(run, limit))
    .filter(({ limit, plan }) => isMetered(limit, plan))
}

/** One for each plan, unless the limit is the same on all. */
export function subjectsFor<Of extends NamedLimit>(run: Run, limit: Of): Subject<Of>[] {
  if (!dependsOnPlan(limit)) return [{ name: limit.name, limit, key: bestKey(limit, run.target.keys.primary) }]
  const keys = liveKeys(run)
  const plans = [...plansNamedBy(limit), ...(run.contract.plans ?? []), ...keys.flatMap(({ plan }) => plan ?? [])]
  return [...new Set(plans)].map((plan) => {
    const ofPlan = keys.filter((key) => key.plan === plan)
    return { name: `${limit.name}/${plan}`, limit, plan, key: bestKey(limit, ofPlan) }
  })
}

/** For a limit per user, a key whose user has a second one shows the most. */
function bestKey(limit: NamedLimit, keys: Key[]): Key | undefined {
  if (limit.per !== 'user') return keys[0]
  const named = keys.filter(({ user }) => user)
  return named.find((key) => named.some((twin) => twin !== key && twin.user === key.user)) ?? named[0] ?? keys[0]
}

export function keyOf(run: Run, { limit, plan, key }: Subject): Key {
  if (!key && !run.target.key.plan) throw new Skip('Needs plan in the target, as this limit depends on it.', 'key')
  if (!key) throw new Skip(`Needs a key with plan: ${plan}, in keys.byPlan.`, 'key')
  if (limit.isQuota && !run.target.allow.exhaust?.includes(limit.name)) {
    throw new Skip(`Needs allow.exhaust to name ${limit.name}, which outlasts the run.`, 'allow')
  }
  return key
}

/** Other keys that surely draw on the same budget, the least alike first. */
export function sharersOf(run: Run, limit: DeclaredLimit, key: Key): Key[] {
  const others = liveKeys(run).filter((other) => other !== key)
  const siblings = others.filter(({ account }) => account === key.account)
  if (limit.per === 'ip') return others.filter(({ plan }) => maxFor(limit, plan) === maxFor(limit, key.plan)).reverse()
  if (limit.per === 'user') return siblings.filter(({ user }) => user && user === key.user)
  if (limit.per === 'key') return []
  return siblings.toSorted((a, b) => Number(a.user === key.user) - Number(b.user === key.user))
}

/** The nearest key that surely does not, and one of another account. */
export function outsidersOf(
  run: Run,
  limit: DeclaredLimit,
  key: Key,
): { nearest?: Key; needed: string; stranger?: Key } {
  const siblings = liveKeys(run).filter((other) => other !== key && other.account === key.account)
  const stranger = liveKeys(run).find(({ account }) => account !== key.account)
  if (limit.per === 'key') {
    return {
      nearest: siblings.find(({ user }) => user === key.user) ?? siblings[0],
      needed: 'a second key of the account',
      stranger,
    }
  }
  if (limit.per === 'account') return { nearest: stranger, needed: 'keys.other' }
  const colleague = siblings.find(({ user }) => user && key.user && user !== key.user)
  return { nearest: colleague, needed: 'keys of two named users of one account', stranger }
}
