import type { Definition } from './definition.js'
import {
  type CallerValue,
  isCallerValue,
  placeholdersIn,
  type Template,
  templatesOf,
  type UpstreamCall,
} from './upstreams.js'

const templatesOfCall = (call: UpstreamCall | undefined): Template[] =>
  call?.kind === 'rest' ? call.placements.flatMap(({ value }) => value ?? []) : []

/** What the service's upstreams are told of a caller. */
export function callerValuesOf({ upstreams, tools }: Pick<Definition, 'upstreams' | 'tools'>): Set<CallerValue> {
  const templates = [
    ...Object.values(upstreams).flatMap(templatesOf),
    ...Object.values(tools).flatMap(({ upstream }) => templatesOfCall(upstream)),
  ]
  return new Set(templates.flatMap(placeholdersIn).filter(isCallerValue))
}
