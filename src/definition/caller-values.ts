import type { Definition } from './definition.js'
import { type CallerValue, isCallerValue, placeholdersIn, templatesOf, templatesOfCall } from './upstreams.js'

/** What the service's upstreams are told of a caller. */
export function callerValuesOf({ upstreams, tools }: Pick<Definition, 'upstreams' | 'tools'>): Set<CallerValue> {
  const templates = [
    ...Object.values(upstreams).flatMap(templatesOf),
    ...Object.values(tools).flatMap(({ upstream }) => (upstream ? templatesOfCall(upstream) : [])),
  ]
  return new Set(templates.flatMap(placeholdersIn).filter(isCallerValue))
}
