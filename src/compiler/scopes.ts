import { own } from './json.js'

/** The named scopes first, then all that they stand for, directly or through another. */
export function scopesReached(
  named: readonly string[],
  declared: Record<string, { implies?: readonly string[] }> | undefined,
): Set<string> {
  const reached = new Set(named)
  for (const scope of reached) for (const implied of own(declared, scope)?.implies ?? []) reached.add(implied)
  return reached
}
