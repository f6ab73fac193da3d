import { type Cap, maxFor } from '../../config/limit.js'
import { isObject } from '../../json.js'
import type { Run } from '../../run/run.js'
import { declared, Skip } from '../../verdict.js'

/** One limit on running calls, credits or keys, as it applies to one plan. */
export interface CapSubject {
  name: string
  cap: Cap
  plan?: string
  /** For a plan without a number, the largest of another plan. */
  max: number
  /** False where `max` must be passed without a refusal: the limit is only recorded, or not for this plan. */
  binds: boolean
}

export function capSubjects({ contract }: Run, counts: Cap['counts']): CapSubject[] {
  const caps = contract.caps.filter((cap) => cap.counts === counts)
  declared(caps.length > 0, `a limit that counts ${counts}`)
  return caps.flatMap((cap): CapSubject[] => {
    const isEnforced = cap.enforce !== false
    if (!isObject(cap.max)) return [{ name: cap.name, cap, max: cap.max, binds: isEnforced }]
    const plans = contract.plans ?? Object.keys(cap.max)
    const numbers = plans.map((plan) => maxFor(cap, plan)).filter(Number.isFinite)
    return (numbers.length > 0 ? plans : []).map((plan) => {
      const max = Math.min(maxFor(cap, plan), Math.max(...numbers))
      return { name: `${cap.name}/${plan}`, cap, plan, max, binds: isEnforced && max === maxFor(cap, plan) }
    })
  })
}

/** The primary account's plan is checked in full. A deployment need not have accounts on every other. */
export function lacking({ target }: Run, { plan }: CapSubject, what: string): Skip {
  const isOptional = plan !== undefined && (target.key.plan ?? plan) !== plan
  return new Skip(`Needs ${what}${plan ? ` with plan: ${plan}` : ''}.`, isOptional ? 'circumstance' : 'key')
}
