import type { ValidateFunction } from 'ajv/dist/2020.js'
import type { Path, Report } from '../../diagnostics.js'
import { isObject, typeOfValue } from '../../json.js'
import type { Schema } from '../../json-schema.js'
import { compileSchema } from '../../schema/validator.js'
import { describeProblem } from '../example.js'
import {
  checkPlaceholderType,
  hasPlaceholder,
  type Kept,
  quotingAdvice,
  typesInWords,
  unescaped,
} from './placeholders.js'
import { mayBe, missingStep, type Shape, shapeBelow } from './pointers.js'

/** Finds what no result can match: in `expect` it would always fail, and in `lacks` it never could. */
export class ExpectedValues {
  /** By schema, as most of a spec's fields share a few. */
  readonly #validators = new Map<string, ValidateFunction>()

  constructor(private readonly report: Report) {}

  check(expected: unknown, shape: Shape, kept: Kept, path: Path): void {
    const { report } = this
    if (typeof expected === 'string' && hasPlaceholder(expected)) {
      checkPlaceholderType(expected, shape, kept, path, report)
    } else if (!mayBe(shape, typeOfValue(expected))) {
      const problem = `can never match: the output has ${typesInWords(shape)} there.`
      const forItems = mayBe(shape, 'array') ? ' For any one of its items, add /* to the pointer.' : ''
      report.add('scenario', path, problem + (quotingAdvice(expected) || forItems))
    } else if (Array.isArray(expected) || isObject(expected)) {
      for (const [key, member] of Object.entries(expected)) {
        const below = shapeBelow(shape, key)
        const at = [...path, Array.isArray(expected) ? Number(key) : key]
        if (below.length > 0) this.check(member, below, kept, at)
        else report.add('scenario', at, `is not in the output. ${missingStep(shape, key)}`)
      }
    } else this.#checkScalar(typeof expected === 'string' ? unescaped(expected) : expected, shape, path)
  }

  #checkScalar(value: unknown, shape: Shape, path: Path): void {
    const validators = shape.map((schema) => this.#validatorOf(schema))
    if (validators.some((validate) => validate(value))) return
    const problem = validators[0]?.errors?.[0]
    if (problem) this.report.add('scenario', path, `can never match the output: ${describeProblem(problem)}.`)
  }

  #validatorOf({ description: _description, ...schema }: Schema): ValidateFunction {
    const key = JSON.stringify(schema)
    const validate = this.#validators.get(key) ?? compileSchema(schema, 'output').validate
    this.#validators.set(key, validate)
    return validate
  }
}
