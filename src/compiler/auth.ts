import type { AuthRules } from '../definition/definition.js'
import type { Spec } from './spec.js'
import { milliseconds } from './units.js'

export function resolveAuth({ auth: { header, recheck, anonymous }, plans }: Spec): AuthRules {
  return {
    header: header ?? null,
    recheckMs: milliseconds(recheck),
    anonymous: anonymous ? { scopes: anonymous.scopes, plan: anonymous.plan ?? plans[0] ?? null } : null,
  }
}
