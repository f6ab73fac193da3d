import type { ErrorObject } from 'ajv/dist/2020.js'
import { fill } from '../../definition/fill.js'
import type { Report } from '../diagnostics.js'
import { type JsonObject, own, parsePointer, valuesAt } from '../json.js'
import { PHRASES } from '../language.js'
import type { CompiledSchema } from '../schema/validator.js'
import type { ToolSpec } from '../spec.js'

/** The example as a caller would send it. */
export const exampleArguments = ({ example, paid }: ToolSpec): JsonObject => ({
  ...example,
  ...(paid && { maxCredits: paid.price ?? paid.exampleCost ?? 0 }),
})

export function checkExample(name: string, tool: ToolSpec, { validate }: CompiledSchema, report: Report): void {
  const path = ['tools', name, 'example']
  if (report.isDiscarded(path) || report.isDiscarded(['tools', name, 'paid'])) return
  const problems = validate(structuredClone(exampleArguments(tool))) ? [] : (validate.errors ?? [])
  const absent = Object.keys(tool.ids).filter((pointer) => valuesAt(tool.example, parsePointer(pointer)).length === 0)
  if (!tool.example) {
    if (problems.length + absent.length === 0) return
    report.add('missing-key', ['tools', name], 'has no example. Add valid input, with a value for each of its ids.')
    return
  }
  // What each alternative of an anyOf lacks is noise beside the anyOf's own error.
  for (const problem of problems.filter(({ schemaPath }) => !/\/(anyOf|oneOf)\/\d+\//.test(schemaPath))) {
    const { instancePath, params, keyword } = problem
    const at = [...path, ...parsePointer(instancePath), ...[params.additionalProperty ?? []].flat()]
    if (keyword !== 'if') report.add('example', at, `does not fit the input schema: ${describeProblem(problem)}.`)
  }
  for (const pointer of absent.filter((one) => !report.isDiscarded(['tools', name, 'ids', one]))) {
    report.add('example', path, `has nothing at ${pointer}. Add any value there: the kit puts a real id in its place.`)
  }
}

/** In the words that a caller would get for the same value. */
export function describeProblem({ keyword, params }: ErrorObject): string {
  if (keyword === 'additionalProperties') return 'there is no such field'
  const values: JsonObject = {
    ...params,
    field: params.missingProperty ?? 'it',
    other: params.property,
    values: (params.allowedValues ?? [params.allowedValue]).map((one: unknown) => JSON.stringify(one)).join(', '),
    type: [params.type]
      .flat()
      .map((type) => PHRASES[`type.${type}`])
      .join(PHRASES.or),
  }
  return fill(own(PHRASES, keyword) ?? PHRASES.otherwise, values)
}
