import type { SchemaProblem, Validator } from '../../definition/definition.js'
import { type JsonObject, placeOf } from '../../definition/json.js'
import { hasType, type Schema, type SchemasAt, schemasIn } from '../schemas-at.js'

/** How a `date` column's Date prints. Any other time falls on two days, by the zone, so it is not cut short. */
const MIDNIGHT = 'T00:00:00.000Z'

const isDay = (value: unknown): value is string => typeof value === 'string' && value.endsWith(MIDNIGHT)
const isEndless = (value: unknown): boolean => value === 'infinity' || value === '-infinity'
const needsFitting = (value: unknown): boolean => isDay(value) || isEndless(value)

/** Neither format can say infinity, so it becomes null, which the schema may or may not allow. */
function reformat(parent: JsonObject, key: string, format: unknown): boolean {
  const value = parent[key]
  if (isEndless(value) && (format === 'date' || format === 'date-time')) parent[key] = null
  else if (isDay(value) && format === 'date') parent[key] = value.slice(0, -MIDNIGHT.length)
  return parent[key] !== value
}

/** One pass, for the places where the published schema leaves no doubt. */
function fitDeclared(parent: JsonObject, schemasAt: SchemasAt, steps: string[]): void {
  for (const key of Object.keys(parent)) {
    const value = parent[key]
    if (typeof value === 'object' && value !== null) fitDeclared(value as JsonObject, schemasAt, [...steps, key])
    if (!needsFitting(value)) continue
    const forms = schemasAt([...steps, key]).filter((form) => hasType(form, 'string'))
    if (forms.every(({ format }) => format === forms[0]?.format)) reformat(parent, key, forms[0]?.format)
  }
}

/** The published schema leaves out conditions and blurs alternatives. The validator knows. */
function fitReported(output: JsonObject, { keyword, instancePath, params }: SchemaProblem): boolean {
  if (keyword !== 'format') return false
  const place = placeOf(output, instancePath)
  return place !== undefined && reformat(place.parent, place.key, params.format)
}

/** Brings an output's dates to the formats that its schema asks for, in place. Returns whether it is valid then. */
export function fitDates(output: JsonObject, schema: Schema, validate: Validator): boolean {
  fitDeclared(output, schemasIn(schema), [])
  while (!validate(output)) {
    const problems = validate.errors ?? []
    const fitted = problems.find((problem) => fitReported(output, problem))
    if (!fitted) return false
    // One place in the schema to a round: once a value fits one alternative, what the others want no longer counts.
    for (const problem of problems) if (problem.schemaPath === fitted.schemaPath) fitReported(output, problem)
  }
  return true
}
