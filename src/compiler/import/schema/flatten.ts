import { isObject, parsePointer, valuesAt } from '../../json.js'
import { both, either, type Join } from './combine.js'
import { ACCESS_FACTS, ANYTHING, asForeign, type Foreign, type Level, listOf, NOTE_FACTS, ownLevel } from './level.js'

/** Where a `$ref` leads, and what the target is called if it has a name. */
export type Resolve = (reference: string) => { target: unknown; name?: string } | undefined

const MAX_CHAIN = 100
const PASSIVE = new Set([...NOTE_FACTS, ...ACCESS_FACTS, 'xml', 'externalDocs', '$comment'])
const HOLDERS = ['schemas', 'definitions', '$defs']

/** Follows `#/...` within one document. */
export function resolverFor(document: unknown): Resolve {
  return (reference) => {
    if (reference !== '#' && !reference.startsWith('#/')) return undefined
    for (const pointer of [reference, decoded(reference)]) {
      const steps = parsePointer(pointer.slice(1))
      const [target] = valuesAt(document, steps)
      const isNamed = steps.length <= 3 && HOLDERS.includes(steps.at(-2) ?? '')
      if (target !== undefined) return { target, name: isNamed ? steps.at(-1) : undefined }
    }
    return undefined
  }
}

export function decoded(text: string): string {
  try {
    return decodeURIComponent(text)
  } catch {
    return text
  }
}

/** Reads foreign schemas one level at a time, with references followed and branches merged. */
export class Flattener {
  /** The references that led nowhere. Each takes any value. */
  readonly broken = new Set<string>()
  readonly names = new Map<Foreign, string>()
  private readonly levels = new Map<Foreign, Level>()
  private readonly open = new Set<Foreign>()
  private readonly ids = new Map<Foreign, number>()
  private readonly joined = new Map<string, Foreign>()

  constructor(private readonly resolve: Resolve) {}

  levelOf(schema: Foreign): Level {
    const known = this.levels.get(schema)
    if (known) return known
    // A subtype that names its base, which names its subtypes, adds nothing the second time round.
    if (this.open.has(schema) || this.open.size > MAX_CHAIN) {
      return { ...ownLevel(schema), isBase: true, ...(Boolean(schema.allOf) && { others: ANYTHING }) }
    }
    this.open.add(schema)
    const level = this.merged(schema)
    this.open.delete(schema)
    this.levels.set(schema, level)
    return level
  }

  /** The schema that this one only points at, with at most some notes of its own. */
  coreOf(schema: Foreign, steps = 0): Foreign {
    const [keyword, another] = Object.keys(schema).filter((one) => !PASSIVE.has(one) && !one.startsWith('x-'))
    if (another !== undefined || schema['x-nullable'] || steps > MAX_CHAIN) return schema
    if (keyword === '$ref') return this.coreOf(this.follow(schema.$ref), steps + 1)
    const members = keyword === 'allOf' || keyword === 'anyOf' || keyword === 'oneOf' ? listOf(schema[keyword]) : []
    return members.length === 1 ? this.coreOf(asForeign(members[0]), steps + 1) : schema
  }

  /** The same members give the same object, so that a cycle through merged schemas is still seen to be one. */
  readonly join: Join = (keyword, members) => {
    const idOf = (one: Foreign): number => this.ids.get(one) ?? this.ids.set(one, this.ids.size).size - 1
    const distinct = new Map(members.map((one) => [idOf(keyword === 'anyOf' ? this.coreOf(one) : one), one]))
    if (distinct.size === 1) return members[0] as Foreign
    const key = `${keyword} ${[...distinct.keys()]}`
    if (!this.joined.has(key)) this.joined.set(key, { [keyword]: [...distinct.values()] })
    return this.joined.get(key) as Foreign
  }

  private follow(reference: unknown): Foreign {
    const found = typeof reference === 'string' ? this.resolve(reference) : undefined
    if (!found) this.broken.add(String(reference))
    if (!isObject(found?.target)) return ANYTHING
    if (found.name !== undefined) this.names.set(found.target, found.name)
    return found.target
  }

  private merged(schema: Foreign): Level {
    const bases = [...(schema.$ref === undefined ? [] : [this.follow(schema.$ref)]), ...listOf(schema.allOf)]
    const choices = [schema.oneOf, schema.anyOf].map((forms) => listOf(forms).filter(Boolean).map(asForeign))
    const conditional = [schema.then, schema.else, ...Object.values(asForeign(schema.dependentSchemas))]
    const parts = [
      ...bases.map((base) => this.levelOf(asForeign(base))),
      ...choices.filter((forms) => forms.length > 0).map((forms) => this.choice(forms)),
      ownLevel(schema),
    ]
    const level = parts.reduce((first, second) => both(first, second, this.join))
    // A field that only a condition or a discriminator names must have room, and is held to no rule.
    const tag = asForeign(schema.discriminator).propertyName
    const named = conditional.filter(isObject).flatMap((form) => [...this.levelOf(form).fields.keys()])
    if (typeof tag === 'string' && level.fields.size > 0) named.push(tag)
    const missing = named.filter((name) => !level.fields.has(name)).map((name) => [name, ANYTHING] as const)
    if (missing.length === 0) return level
    const others = level.fields.size === 0 ? (level.others ?? ANYTHING) : level.others
    return { ...level, fields: new Map([...level.fields, ...missing]), others, alternatives: undefined }
  }

  private choice(forms: Foreign[]): Level {
    const levels = forms.map((form) => this.levelOf(form))
    const level = either(levels, this.join)
    const real = forms.filter((_, index) => levels[index]?.types?.join() !== 'null')
    return real.length > 1 ? { ...level, alternatives: real } : level
  }
}
