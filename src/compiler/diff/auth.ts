import { maxOnPlan } from '../../definition/limits.js'
import { own } from '../json.js'
import { scopesReached } from '../scopes.js'
import { milliseconds } from '../units.js'
import { change, harmless, lacking } from './changes.js'
import type { Change, Contract } from './contract.js'

type Auth = NonNullable<Contract['auth']>

function compareHeader(before: Auth['header'], after: Auth['header']): Change[] {
  if (before?.toLowerCase() === after?.toLowerCase()) return []
  if (before === undefined) return [change(false, 'auth.header', `${after} added`)]
  return [change(true, 'auth.header', after === undefined ? `${before} removed` : `changed from ${before} to ${after}`)]
}

/** No agent fails by it, but an operator should know that a revocation takes longer. */
function compareRecheck(before: Auth['recheck'], after: Auth['recheck']): Change[] {
  if ((before && milliseconds(before)) === (after && milliseconds(after))) return []
  return [change(false, 'auth.recheck', `changed from ${before ?? 'undeclared'} to ${after ?? 'undeclared'}`)]
}

/** A contract of another's server may say no more than `true`. */
function termsOf({ auth, scopes, plans }: Contract): { named: string[]; held: string[]; plan: string | null } {
  const { scopes: named = [], plan = plans?.[0] } = typeof auth?.anonymous === 'object' ? auth.anonymous : {}
  return { named, held: [...scopesReached(named, scopes)], plan: plan ?? null }
}

function compareAnonymous(before: Contract, after: Contract): Change[] {
  const [had, has] = [before.auth?.anonymous, after.auth?.anonymous]
  if (!had || !has) return !had === !has ? [] : [change(!has, 'auth.anonymous', has ? 'added' : 'removed')]
  const [older, newer] = [termsOf(before), termsOf(after)]
  const needed = Object.values(after.tools ?? {}).flatMap((tool) => tool.scopes ?? [])
  const losesTool = lacking(older.held, newer.held).some((scope) => needed.includes(scope))
  const isTighter = Object.entries(after.limits ?? {}).some(([name, limit]) => {
    const earlier = own(before.limits, name)
    return (maxOnPlan(limit, newer.plan) ?? Infinity) < ((earlier && maxOnPlan(earlier, older.plan)) ?? Infinity)
  })
  return [
    ...lacking(older.named, newer.named).map((scope) => change(losesTool, 'auth.anonymous.scopes', `${scope} removed`)),
    ...lacking(newer.named, older.named).map((scope) => change(false, 'auth.anonymous.scopes', `${scope} added`)),
    ...(older.plan === newer.plan
      ? []
      : [change(isTighter, 'auth.anonymous.plan', `changed from ${older.plan ?? 'none'} to ${newer.plan ?? 'none'}`)]),
  ]
}

export function compareAuth(before: Contract, after: Contract): Change[] {
  return [
    ...compareHeader(before.auth?.header, after.auth?.header),
    ...compareRecheck(before.auth?.recheck, after.auth?.recheck),
    ...compareAnonymous(before, after),
    ...harmless(before.auth?.uniform ?? true, after.auth?.uniform ?? true, 'auth.uniform'),
  ]
}
