import { onPlan } from '../../definition/limits.js'
import { filterEntries, isEmpty } from '../json.js'
import type { AllowanceSpec } from '../spec.js'
import { milliseconds } from '../units.js'
import { change, compareAllowance, compareSwitch, harmless } from './changes.js'
import type { Change, Contract } from './contract.js'
import { amountInWords } from './limits.js'
import { keepsWithin, type Pace } from './pace.js'
import { planInForce } from './tightening.js'

const COMPARED_APART = ['replay', 'idempotency', 'chargeMeta', 'allowance', 'dailyDefault']

export function compareCredits(older: Contract, newer: Contract): Change[] {
  const [before, after] = [older.credits, newer.credits]
  const rest = (credits: Contract['credits']): unknown =>
    credits && filterEntries<unknown>(credits, (_, key) => !COMPARED_APART.includes(key))
  // Where nothing is paid any more, no credits are missed.
  const matter = isEmpty(newer.tools ?? {}) || Object.values(newer.tools ?? {}).some(({ paid }) => paid)
  const amounts = [...compareRenewals(older, newer), ...compareDailyDefault(before?.dailyDefault, after?.dailyDefault)]
  return [
    ...compareSwitch(before?.idempotency, after?.idempotency, 'credits.idempotency'),
    ...compareSwitch(before?.chargeMeta, after?.chargeMeta, 'credits.chargeMeta'),
    // A retry that comes after the replay has ended is a second purchase.
    ...compareAllowance(before?.replay, after?.replay, milliseconds, 'credits.replay'),
    ...amounts.map((one) => ({ ...one, breaking: one.breaking && matter })),
    ...harmless(rest(before), rest(after), 'credits'),
  ]
}

/** An agent that is given a new key gets the new default with it. */
function compareDailyDefault(before: number | undefined, after: number | undefined): Change[] {
  if (before === after) return []
  const isLess = (after ?? Infinity) < (before ?? Infinity)
  const message = `${isLess ? 'lowered' : 'raised'} from ${before ?? 'no limit'} to ${after ?? 'no limit'}`
  return [change(isLess, 'credits.dailyDefault', message)]
}

const inWords = (allowance: AllowanceSpec | undefined): string =>
  allowance ? `${amountInWords(allowance.amount)} per ${allowance.period}` : 'none'

/** Credits do not roll over, so an allowance is compared as a limit is: could the old one pay for more? */
function compareRenewals(before: Contract, after: Contract): Change[] {
  const isLess = [undefined, ...(before.plans ?? [])].some((plan) => {
    const [older, newer] = [allowanceOn(plan, before), allowanceOn(plan, after)]
    return older !== undefined && !(newer && keepsWithin(older, newer))
  })
  const [older, newer] = [inWords(before.credits?.allowance), inWords(after.credits?.allowance)]
  if (older === newer) return isLess ? [change(true, 'credits.allowance', 'now gives some accounts less')] : []
  return [change(isLess, 'credits.allowance', `${isLess ? 'lowered' : 'changed'} from ${older} to ${newer}`)]
}

function allowanceOn(plan: string | undefined, { credits, plans }: Contract): Pace | undefined {
  if (!credits?.allowance) return undefined
  const { amount, period } = credits.allowance
  const max = onPlan(amount, planInForce(plan, plans ?? Object.keys(amount)))
  return max ? { meter: { kind: 'calendar', period }, max, capacity: max } : undefined
}
