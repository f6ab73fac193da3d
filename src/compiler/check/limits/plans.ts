import type { Path, Report } from '../../diagnostics.js'
import { coversOtherPlans, OTHER_PLANS } from '../../limits/plans.js'

interface Expected {
  plans: readonly string[]
  /** The plans that must have a value. Left out, all must. */
  needed?: readonly string[]
  /** What to give a plan that is missing. */
  value: string
}

/** Checks the keys of a map by plan. */
export function checkPlansNamed(written: object, at: Path, expected: Expected, report: Report): void {
  if (report.isDiscarded(['plans'])) return
  const { plans, needed = plans, value } = expected
  const coversOthers = coversOtherPlans(written, plans)
  const named = Object.keys(written).filter((plan) => !(coversOthers && plan === OTHER_PLANS))
  if (plans.length === 0) {
    const fix = named.length > 0 ? `Add plans: [${named.join(', ')}].` : 'Give one number.'
    report.add('undeclared', at, `varies by plan, and the spec has no plans. ${fix}`)
    return
  }
  const declared = Object.fromEntries(plans.map((plan) => [plan, true]))
  for (const plan of named) report.expectDeclared([...at, plan], plan, 'plans', declared)

  const missing = coversOthers ? [] : needed.filter((plan) => !named.includes(plan))
  if (missing.length === 0) return
  const others = plans.includes(OTHER_PLANS)
    ? `Here ${OTHER_PLANS} is the name of a plan, so it stands for no other.`
    : `Or add ${OTHER_PLANS}, which stands for the rest.`
  report.add('missing-key', at, `must name every plan. Add ${missing.join(', ')}, with ${value}. ${others}`)
}
