import type { ErrorObject } from 'ajv/dist/2020.js'
import { type CallStep, mapStrings } from '../../../definition/scenarios.js'
import type { Path, Report } from '../../diagnostics.js'
import { formatPointer, parsePointer, valuesAt } from '../../json.js'
import { unrolled } from '../../schema/recursion.js'
import { describeProblem } from '../example.js'
import type { ToolSchemas } from '../schemas.js'
import { checkPlaceholderType, hasPlaceholder, type Kept, quotingAdvice, unescaped } from './placeholders.js'
import { missingStep, type Shape, shapeBelow } from './pointers.js'

/** Keywords that judge an object or a list by its names or its length, whatever values it holds. */
const OF_STRUCTURE = /^(type|required|dependentRequired|additionalProperties|(min|max)(Items|Properties))$/
const CONDITIONAL = /\/(then|else)\//
/** What each alternative of an anyOf lacks is noise beside the anyOf's own error. */
const IN_ALTERNATIVE = /\/(anyOf|oneOf)\/\d+\//

/** Holds `with` to the tool's input schema, in which a placeholder stands for any value of its type. */
export function checkArguments(step: CallStep, schemas: ToolSchemas, kept: Kept, stepPath: Path, report: Report): void {
  const { input, inputValidator } = schemas
  if (!input || !inputValidator) return
  const path = [...stepPath, 'with']
  const root = [unrolled(input)]
  const shapeAt = (steps: Path): Shape => steps.map(String).reduce<Shape>(shapeBelow, root)

  const unknowns: { text: string; steps: Path }[] = []
  const sent = mapStrings(step.with ?? {}, (text, steps) => {
    if (!hasPlaceholder(text)) return unescaped(text)
    unknowns.push({ text, steps })
    return text
  })
  const { validate } = inputValidator
  const problems = validate(sent) ? [] : (validate.errors ?? [])

  if (step.refused === 'invalid_arguments') {
    if (problems.length + unknowns.length > 0) return
    report.add('scenario', path, 'fits the input schema, so it will not be refused with invalid_arguments.')
    return
  }
  for (const { text, steps } of unknowns) {
    const wanted = shapeAt(steps)
    if (wanted.length > 0) checkPlaceholderType(text, wanted, kept, [...path, ...steps], report)
  }
  const pointers = unknowns.map(({ steps }) => formatPointer(steps))
  for (const problem of problems.filter((one) => isCertain(one, pointers))) {
    const { instancePath, params } = problem
    const steps = parsePointer(instancePath).map((key) => (/^\d+$/.test(key) ? Number(key) : key))
    const unfit = `does not fit the input of ${step.call}: ${describeProblem(problem)}.`
    if (params.additionalProperty !== undefined) {
      const name: string = params.additionalProperty
      report.add('scenario', [...path, ...steps, name], `${unfit} ${missingStep(shapeAt(steps), name)}`)
    } else if (instancePath === '' && params.missingProperty === 'maxCredits') {
      report.add('scenario', path, `has no maxCredits. Add the most that ${step.call} may spend: nothing adds it here.`)
    } else report.add('scenario', [...path, ...steps], unfit + quotingAdvice(valuesAt(step.with, steps)[0]))
  }
}

/** Whether a problem stays, whatever the placeholders at these pointers turn out to be. */
function isCertain({ keyword, instancePath, schemaPath }: ErrorObject, unknowns: readonly string[]): boolean {
  if (keyword === 'if' || IN_ALTERNATIVE.test(schemaPath) || unknowns.includes(instancePath)) return false
  if (CONDITIONAL.test(schemaPath)) return unknowns.length === 0
  return OF_STRUCTURE.test(keyword) || !unknowns.some((pointer) => pointer.startsWith(`${instancePath}/`))
}
