import { filterEntries, isEmpty } from '../../json.js'
import type { Schema } from '../../json-schema.js'
import { freeName } from '../source.js'
import { Flattener, type Resolve, resolverFor } from './flatten.js'
import { asForeign, type Foreign } from './level.js'
import { type Role, type Shape, shapeOf } from './shape.js'

/** How many parts a tool's schema may have once it is inlined. What lies deeper takes any value of its type. */
const MAX_PARTS = { input: 250, output: 150 }
/** So much text counts as one more part. */
const CHARACTERS_PER_PART = 150
/** One level is kept whatever its size, up to what the compiler takes. */
const MAX_PARTS_OF_ONE_LEVEL = 4000
const MAX_LEVELS = { cut: 6, whole: 20 }
const WHOLE = Number.POSITIVE_INFINITY

const childrenOf = ({ fields, others, items, tuple = [], alternatives }: Shape): Foreign[] =>
  [...fields.map(([, field]) => field), others, items, ...tuple, ...alternatives].filter((one) => one !== undefined)

/**
 * Turns foreign schemas into ones that the compiler accepts. An input keeps its rules. An output keeps only its shape
 * and types, since real replies stray from their documents.
 */
export class SchemaImporter {
  /** The named schemas that the results refer to. */
  readonly shared: Record<string, Schema> = {}
  readonly flattener: Flattener
  private readonly shapes = { input: new Map<Foreign, Shape>(), output: new Map<Foreign, Shape>() }
  private readonly written = new Map<Shape, Map<number, string>>()

  /** Without `share`, everything is written out in place. */
  constructor(
    resolve: Resolve,
    private readonly share = true,
  ) {
    this.flattener = new Flattener(resolve)
  }

  /** An object's schema, for the root of a tool's input or output. That of an input is never a reference. */
  root(schema: Foreign, role: Role): Schema {
    const level = this.flattener.levelOf(schema)
    const shape = shapeOf({ ...level, types: ['object'], isNullable: false }, role, this.flattener, true)
    const root = { ...shape, keywords: { type: 'object' } }
    const levels = this.levelsFor(root, role)
    const isShared = role === 'output' && levels > 0 && this.shape(schema, role).keywords.type === 'object'
    const reference = isShared ? this.write(schema, role, levels) : undefined
    return reference?.$ref ? { $ref: reference.$ref } : this.writeOut(root, role, levels)
  }

  private shape(schema: Foreign, role: Role): Shape {
    const shape = this.shapes[role].get(schema) ?? shapeOf(this.flattener.levelOf(schema), role, this.flattener)
    this.shapes[role].set(schema, shape)
    return shape
  }

  private levelsFor(root: Shape, role: Role): number {
    if (this.measure(root, role, WHOLE, MAX_PARTS[role]).fits) return WHOLE
    let levels = 1
    while (levels < MAX_LEVELS.cut && this.measure(root, role, levels + 1, MAX_PARTS[role]).fits) levels++
    return this.measure(root, role, levels, MAX_PARTS_OF_ONE_LEVEL).fits ? levels : 0
  }

  /** Whether so many levels stay within so many parts, and whether they are all that there is. */
  private measure(root: Shape, role: Role, levels: number, most: number): { fits: boolean; isWhole: boolean } {
    let parts = 0
    let isWhole = true
    const open = new Set<Foreign>()
    const visit = (shape: Shape, left: number, depth: number): boolean => {
      const children = childrenOf(shape)
      if (left === 0) isWhole &&= children.length === 0
      if (left === 0) return true
      if (depth > MAX_LEVELS.whole) return false
      return children.every((child) => {
        const core = this.flattener.coreOf(child)
        // A named schema within itself stays a reference.
        if (left === WHOLE && open.has(core)) return ++parts <= most
        if (this.nameOf(core, role)) open.add(core)
        const below = this.shape(core, role)
        parts += 1 + below.textLength / CHARACTERS_PER_PART
        const fits = parts <= most && visit(below, left - 1, depth + 1)
        open.delete(core)
        return fits
      })
    }
    const fits = visit(root, levels, 0)
    return { fits, isWhole: fits && isWhole }
  }

  /** A mere string or number is clearer in place. */
  private nameOf(core: Foreign, role: Role): string | undefined {
    const name = this.share ? this.flattener.names.get(core) : undefined
    if (name === undefined) return undefined
    const shape = this.shape(core, role)
    return childrenOf(shape).length > 0 || Number(shape.keywords.enum?.length) > 5 ? name : undefined
  }

  private write(schema: Foreign, role: Role, levels: number): Schema {
    const core = this.flattener.coreOf(schema)
    const name = this.nameOf(core, role)
    const here = this.shape(schema, role)
    const isCutHere = levels === 0 && childrenOf(here).length > 0
    if (name === undefined || isCutHere) return this.writeOut(here, role, levels)

    const shape = this.shape(core, role)
    const kept = levels === WHOLE || this.measure(shape, role, levels, MAX_PARTS_OF_ONE_LEVEL).isWhole ? WHOLE : levels
    const variants = this.written.get(shape) ?? new Map<number, string>()
    this.written.set(shape, variants)
    if (!variants.has(kept)) {
      const free = freeName(sharedName(name, role, kept), (one) => Object.hasOwn(this.shared, one))
      variants.set(kept, free)
      this.shared[free] = {}
      this.shared[free] = this.writeOut(shape, role, kept)
    }
    const { description } = here.keywords
    return {
      $ref: `#/schemas/${variants.get(kept)}`,
      ...(description !== shape.keywords.description && description && { description }),
    }
  }

  private writeOut(shape: Shape, role: Role, levels: number): Schema {
    const { keywords, fields, required, others, items, tuple, alternatives } = shape
    if (levels === 0)
      return filterEntries(keywords, (_, keyword) => keyword !== 'examples' || !childrenOf(shape).length)
    const write = (child: Foreign): Schema => this.write(child, role, levels - 1)
    const rest = others && write(others)
    const item = items && write(items)
    return {
      ...keywords,
      ...(required.length > 0 && { required }),
      ...(fields.length > 0 && { properties: Object.fromEntries(fields.map(([name, one]) => [name, write(one)])) }),
      ...(rest && (fields.length > 0 || !isEmpty(rest)) && { additionalProperties: isEmpty(rest) || rest }),
      ...(tuple && { prefixItems: tuple.map(write) }),
      ...(item && !isEmpty(item) && { items: item }),
      ...(alternatives.length > 0 && { anyOf: alternatives.map(write) }),
    }
  }
}

/** Such as `Pet`, `PetInput` and, for its first two levels alone, `Pet.2`. The end of a long name says the most. */
export function sharedName(name: string, role: Role, levels = WHOLE): string {
  const stem = name
    .replaceAll(/[^\w.-]+/g, '_')
    .slice(-52)
    .replace(/^[^A-Za-z]+/, '')
    // A spec takes an entry that begins so for a note.
    .replace(/^x-/, 'x_')
  const suffix = role === 'input' && !/(input|request|params|body)$/i.test(stem) ? 'Input' : ''
  return `${stem || 'Schema'}${suffix}${levels === WHOLE ? '' : `.${levels}`}`
}

/** For a schema that stands alone with its own `$defs`, as those of an MCP tool do. */
export function importSchema(schema: unknown, role: Role): Schema {
  return new SchemaImporter(resolverFor(schema), false).root(asForeign(schema), role)
}
