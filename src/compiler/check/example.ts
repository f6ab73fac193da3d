import type { ErrorObject } from 'ajv/dist/2020.js'
import { fill } from '../../definition/fill.js'
import type { Report } from '../diagnostics.js'
import { filterEntries, type JsonObject, mapValues, own, parsePointer, valuesAt } from '../json.js'
import type { Schema, Subschema } from '../json-schema.js'
import { PHRASES } from '../language.js'
import { type CompiledSchema, compileSchema } from '../schema/validator.js'
import { asSchema, withBranches } from '../schema/walk.js'
import type { ToolSpec } from '../spec.js'

/** The example as a caller would send it. */
export const exampleArguments = ({ example, paid }: ToolSpec): JsonObject => ({
  ...example,
  ...(paid && { maxCredits: paid.price ?? paid.exampleCost ?? 0 }),
})

/** Fewer fields than this are not worth a second validator. */
const LEAST_UNUSED = 4

/** Gives these arguments the verdict of the whole input. An example uses few of an API's fields, and each takes time. */
function validatorOfGiven(input: Schema, given: JsonObject): CompiledSchema | undefined {
  const isUnused = (field: Subschema, name: string): boolean =>
    !Object.hasOwn(given, name) && !('default' in asSchema(field))
  const unused = filterEntries(input.properties ?? {}, isUnused)
  // A branch may fill in a default for any field.
  if (Object.keys(unused).length < LEAST_UNUSED || withBranches(input).length > 1 || input.$ref) return undefined
  return compileSchema({ ...input, properties: { ...input.properties, ...mapValues(unused, () => true) } }, 'input')
}

export function checkExample(
  name: string,
  tool: ToolSpec,
  { input, inputValidator }: { input?: Schema; inputValidator?: CompiledSchema },
  report: Report,
): void {
  if (!input || !inputValidator) return
  const path = ['tools', name, 'example']
  if (report.isDiscarded(path) || report.isDiscarded(['tools', name, 'paid'])) return
  const given = exampleArguments(tool)
  const { validate } = validatorOfGiven(input, given) ?? inputValidator
  const problems = validate(structuredClone(given)) ? [] : (validate.errors ?? [])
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
