import type { SchemaProblem, Validator } from '../../definition/definition.js'
import {
  formatPointer,
  type JsonObject,
  LONGEST_POINTER_FOLLOWED,
  type Place,
  parsePointer,
  placeOf,
  typeOfValue,
} from '../../definition/json.js'
import { hasType, type Schema, type SchemasAt } from '../schemas-at.js'
import { looksQuoted, QuotedValues } from './quoted-values.js'

/** One of these failing shows that a string is welcome at that place, only not this one. */
const STRING_KEYWORDS = new Set(['minLength', 'maxLength', 'pattern', 'format'])
/** The keywords that can turn away a whole type. */
const TYPE_KEYWORDS = new Set(['type', 'enum', 'const', 'not', 'false schema'])
const OBJECT_KEYWORDS = new Set(['required', 'additionalProperties'])
/** Every round of repairs takes another validation. This bounds the rounds of one call. */
const MOST_PROBLEMS_READ = 100_000

/** What clients write into a field that they mean to leave out. */
const BLANKS: unknown[] = [null, '', 'null']

/** A value whose type some schema of its place turns away. */
interface Misfit {
  place: Place
  /** The types that are asked for instead. */
  wanted: unknown[]
  problems: SchemaProblem[]
}

function wantedBy({ keyword, params }: SchemaProblem): unknown[] {
  if (STRING_KEYWORDS.has(keyword)) return ['string']
  const values = keyword === 'const' ? [params.allowedValue] : (params.allowedValues as unknown[] | undefined)
  // That a string is not in a list of strings says nothing against reading it as a number.
  return values ? [...new Set(values.map(typeOfValue))].filter((type) => type !== 'string') : [params.type ?? []].flat()
}

/** Names the object that a problem is of or in, together with the schema that has the problem. */
function formOf({ keyword, instancePath, schemaPath }: SchemaProblem): string {
  const before = (text: string, mark: string): string => text.slice(0, text.lastIndexOf(mark))
  if (OBJECT_KEYWORDS.has(keyword)) return `${before(schemaPath, '/')} ${instancePath}`
  return `${before(schemaPath, '/properties/')} ${before(instancePath, '/')}`
}

function mayTake(form: Schema, type: string): boolean {
  const values = 'const' in form ? [form.const] : form.enum
  if (values) return values.some((value) => typeOfValue(value) === type)
  // One that only leads to other schemas leaves the answer to them.
  return form.type ? hasType(form, type) : !(form.$ref ?? form.allOf ?? form.anyOf ?? form.oneOf)
}

class Repairs {
  private problemsLeft = MOST_PROBLEMS_READ

  constructor(
    private readonly input: JsonObject,
    private readonly schemasAt: SchemasAt,
    private readonly quoted: QuotedValues,
  ) {}

  /** Returns whether it changed anything. */
  apply(problems: readonly SchemaProblem[]): boolean {
    this.problemsLeft -= problems.length
    if (this.problemsLeft < 0) return false
    const misfits = this.misfitsIn(problems)
    if (misfits.length === 0) return false
    const certain = misfits.filter(({ place }) => !this.suitsSomeForm(place))
    // A value that suits one alternative may be right as it is, once its neighbours are repaired.
    return certain.filter((misfit) => this.repair(misfit)).length > 0 || this.repairForOneForm(misfits, problems)
  }

  /** Each object is repaired toward the first of its alternatives that has its fields, never toward several at once. */
  private repairForOneForm(misfits: Misfit[], problems: readonly SchemaProblem[]): boolean {
    const lacking = problems.filter((problem) => OBJECT_KEYWORDS.has(problem.keyword) && !this.nullStrayIn(problem))
    const near = lacking.filter(({ instancePath }) => instancePath.length <= LONGEST_POINTER_FOLLOWED)
    const hopeless = new Set(near.map(formOf))
    const chosen = new Map<JsonObject, string>()
    for (const misfit of misfits) {
      const { place } = misfit
      const forms = misfit.problems.map(formOf)
      const form = chosen.get(place.parent) ?? forms.find((one) => !hopeless.has(one))
      if (form !== undefined && forms.includes(form) && this.repair(misfit)) chosen.set(place.parent, form)
    }
    return chosen.size > 0
  }

  private repair(misfit: Misfit): boolean {
    return this.convert(misfit) || this.leaveOut(misfit)
  }

  private misfitsIn(problems: readonly SchemaProblem[]): Misfit[] {
    const misfits = new Map<string, Misfit>()
    for (const problem of problems) {
      const isAboutType = STRING_KEYWORDS.has(problem.keyword) || TYPE_KEYWORDS.has(problem.keyword)
      const place = isAboutType ? placeOf(this.input, problem.instancePath) : this.nullStrayIn(problem)
      const value = place?.parent[place.key]
      const isRepairable = BLANKS.includes(value) || (typeof value === 'string' && looksQuoted(value))
      if (!place || !isRepairable) continue
      const misfit = misfits.get(place.pointer) ?? { place, wanted: [], problems: [] }
      misfit.wanted.push(...wantedBy(problem))
      misfit.problems.push(problem)
      misfits.set(place.pointer, misfit)
    }
    return [...misfits.values()].filter(({ place: { parent, key }, wanted }) => {
      const value = parent[key]
      const takesNoString = wanted.length > 0 && !wanted.includes('string')
      return value === null || takesNoString || (value === 'null' && wanted.includes('null'))
    })
  }

  /** Alternatives are listed as one object, so a model in strict mode sends the fields of them all. */
  private nullStrayIn({ keyword, instancePath, params }: SchemaProblem): Place | undefined {
    if (keyword !== 'additionalProperties') return undefined
    const place = placeOf(this.input, instancePath + formatPointer([params.additionalProperty as string]))
    return place?.parent[place.key] === null ? place : undefined
  }

  private suitsSomeForm({ parent, key, pointer }: Place): boolean {
    return this.schemasAt(parsePointer(pointer)).some((form) => mayTake(form, typeOfValue(parent[key])))
  }

  /** Only a declared, optional field: in a list or a free map, a null may mean something. */
  private leaveOut({ place: { parent, key, pointer }, problems }: Misfit): boolean {
    if (Array.isArray(parent) || !BLANKS.includes(parent[key])) return false
    const isStray = problems.some(({ keyword }) => keyword === 'additionalProperties')
    const isOptional = this.schemasAt(parsePointer(pointer).slice(0, -1)).some(
      ({ properties = {}, required = [] }) => Object.hasOwn(properties, key) && (isStray || !required.includes(key)),
    )
    return isOptional && delete parent[key]
  }

  private convert({ place: { parent, key }, wanted }: Misfit): boolean {
    const text = parent[key]
    const value = typeof text === 'string' ? this.quoted.read(text, wanted) : undefined
    if (value !== undefined) parent[key] = value
    return value !== undefined
  }
}

/**
 * Some clients send "890" for a number, an array as its JSON, or null for a field that they have no value for. Repairs
 * these where the schema forbids them and nothing is lost. Returns whether the input is valid then.
 */
export function validateWithRepairs(
  input: JsonObject,
  validate: Validator,
  schemasAt: SchemasAt,
  maxDepth: number,
): boolean {
  if (validate(input)) return true
  const repairs = new Repairs(input, schemasAt, new QuotedValues(maxDepth))
  // A repaired array may hold strings that need repair in their turn.
  while (repairs.apply(validate.errors ?? [])) if (validate(input)) return true
  return false
}
