import { codeWhenFull } from '../definition/limits.js'
import { isObject } from './json.js'
import type { LimitSpec, Spec } from './spec.js'

/** The first limit that makes one of `LIMIT_CODES` a built-in code. The spec may still have mistakes. */
export function limitGiving(code: string, { limits }: Spec): string | undefined {
  const gives = ({ counts, max, enforce }: LimitSpec): boolean => {
    // The meter only chooses between codes that every spec has.
    const whenFull = enforce !== false && codeWhenFull({ counts, meter: { kind: 'level' } })
    if (!whenFull) return false
    return code === 'not_in_plan' ? (isObject(max) ? Object.values(max) : [max]).includes(0) : code === whenFull
  }
  return Object.entries(limits).find(([, limit]) => gives(limit))?.[0]
}
