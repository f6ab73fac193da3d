import type { Definition } from './definition.js'

/** All that a holder of these scopes may do. */
export function withImplied({ scopes }: Definition, held: readonly string[]): string[] {
  return [...new Set(held.flatMap((scope) => [scope, ...(scopes[scope]?.implies ?? [])]))]
}

/** What a token and its grant both allow, beyond the scopes that both name: `write` and `read` have `read` in common. */
export function impliedInCommon(
  definition: Definition,
  named: string[],
  [token, grant]: [string[], string[]],
): string[] {
  const [covered, granted] = [withImplied(definition, named), withImplied(definition, grant)]
  return withImplied(definition, token).filter((scope) => granted.includes(scope) && !covered.includes(scope))
}
