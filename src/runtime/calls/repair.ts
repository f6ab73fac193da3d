import type { SchemaProblem, Validator } from '../definition.js'
import { isDeeperThan, type JsonObject, type Place, parseCallersJson, parsePointer, placeOf } from '../json.js'
import { hasType, type Schema, type SchemasAt } from '../schemas-at.js'

/** One of these failing shows that a string is welcome at that place, only not this one. */
const STRING_KEYWORDS = new Set(['minLength', 'maxLength', 'pattern', 'format'])
/** The keywords that can turn away a whole type. */
const TYPE_KEYWORDS = new Set(['type', 'enum', 'const', 'not', 'false schema'])
/** Every round of repairs takes another validation. These bound the rounds of one call, and the exceptions. */
const MOST_PROBLEMS_READ = 100_000
const MOST_FAILED_PARSES = 100

const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]\d+)?$/
const OTHER_TYPES = Object.entries({
  boolean: /^\s*(true|false)\s*$/,
  null: /^\s*null\s*$/,
  array: /^\s*\[.*\]\s*$/s,
  object: /^\s*\{.*\}\s*$/s,
})
/** What clients write into a field that they mean to leave out. */
const BLANKS: unknown[] = [null, '', 'null']

/** A value whose type some schema of its place turns away. */
interface Misfit {
  place: Place
  /** The types that are asked for instead. */
  wanted: unknown[]
}

const typeOf = (value: unknown): string => (value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value)

/** A number that prints differently, but for zeros after the point, may have lost digits. */
function printsAs(value: number, text: string): boolean {
  const printed = String(value)
  return text.startsWith(printed) && /^\.?0*$/.test(text.slice(printed.length))
}

function meantNumber(text: string, types: unknown[]): number | undefined {
  const value = Number(text)
  const fits = types.includes('number') || (types.includes('integer') && Number.isInteger(value))
  return fits && printsAs(value, text) ? value : undefined
}

function wantedBy({ keyword, params }: SchemaProblem): unknown[] {
  if (keyword === 'enum') return (params.allowedValues as unknown[]).map(typeOf)
  return keyword === 'const' ? [typeOf(params.allowedValue)] : [params.type].flat()
}

function mayTake(form: Schema, type: string): boolean {
  const values = 'const' in form ? [form.const] : form.enum
  if (values) return values.some((value) => typeOf(value) === type)
  // One that only leads to other schemas leaves the answer to them.
  return form.type ? hasType(form, type) : !(form.$ref ?? form.allOf ?? form.anyOf ?? form.oneOf)
}

class Repairs {
  private problemsLeft = MOST_PROBLEMS_READ
  private failuresLeft = MOST_FAILED_PARSES

  constructor(
    private readonly input: JsonObject,
    private readonly schemasAt: SchemasAt,
    private readonly maxDepth: number,
  ) {}

  /** Returns whether it changed anything. */
  apply(problems: readonly SchemaProblem[]): boolean {
    this.problemsLeft -= problems.length
    if (this.problemsLeft < 0) return false
    const misfits = this.misfitsIn(problems)
    const certain = misfits.filter(({ place }) => !this.suitsSomeForm(place))
    // A value that suits one alternative may be right as it is, once its neighbours are repaired.
    return (
      certain.filter((misfit) => this.convert(misfit) || this.leaveOut(misfit)).length > 0 ||
      misfits.filter((misfit) => this.convert(misfit)).length > 0 ||
      misfits.filter((misfit) => this.leaveOut(misfit)).length > 0
    )
  }

  private misfitsIn(problems: readonly SchemaProblem[]): Misfit[] {
    const misfits = new Map<string, Misfit>()
    for (const problem of problems) {
      const isAboutText = STRING_KEYWORDS.has(problem.keyword)
      const place = (isAboutText || TYPE_KEYWORDS.has(problem.keyword)) && placeOf(this.input, problem.instancePath)
      if (!place) continue
      const value = place.parent[place.key]
      if (value !== null && typeof value !== 'string') continue
      const wanted = isAboutText ? ['string'] : wantedBy(problem)
      // Of a list of strings, this one is merely not in it.
      if (!isAboutText && typeof value === 'string' && wanted.includes('string')) continue
      misfits.set(place.pointer, { place, wanted: [...(misfits.get(place.pointer)?.wanted ?? []), ...wanted] })
    }
    return [...misfits.values()].filter(({ place, wanted }) => !wanted.includes(typeOf(place.parent[place.key])))
  }

  private suitsSomeForm({ parent, key, pointer }: Place): boolean {
    return this.schemasAt(parsePointer(pointer)).some((form) => mayTake(form, typeOf(parent[key])))
  }

  /** Only a declared, optional field: in a list or a free map, a null may mean something. */
  private leaveOut({ place: { parent, key, pointer } }: Misfit): boolean {
    if (Array.isArray(parent) || !BLANKS.includes(parent[key])) return false
    const isOptional = this.schemasAt(parsePointer(pointer).slice(0, -1)).some(
      ({ properties = {}, required = [] }) => Object.hasOwn(properties, key) && !required.includes(key),
    )
    return isOptional && delete parent[key]
  }

  private convert({ place: { parent, key }, wanted }: Misfit): boolean {
    const text = parent[key]
    const value = typeof text === 'string' ? this.meantValue(text, wanted) : undefined
    if (value !== undefined) parent[key] = value
    return value !== undefined
  }

  private meantValue(text: string, types: unknown[]): unknown {
    if (NUMBER.test(text)) return meantNumber(text, types)
    const isLikely = OTHER_TYPES.some(([type, shape]) => types.includes(type) && shape.test(text))
    if (!isLikely || this.failuresLeft === 0) return undefined
    try {
      const value = parseCallersJson(text)
      return isDeeperThan(value, this.maxDepth) ? undefined : value
    } catch {
      this.failuresLeft--
      return undefined
    }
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
  const repairs = new Repairs(input, schemasAt, maxDepth)
  // A repaired array may hold strings that need repair in their turn.
  while (repairs.apply(validate.errors ?? [])) if (validate(input)) return true
  return false
}
