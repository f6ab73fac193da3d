import { createHash } from 'node:crypto'
import { _, type Ajv2020, Name } from 'ajv/dist/2020.js'
import { strConcat } from 'ajv/dist/compile/codegen/index.js'
import type { Schema } from '../json-schema.js'
import { MOST_PROBLEMS_KEPT, type ValidatorCode } from './rewrite.js'
import { mapParts, mapSubschemas } from './walk.js'

/** The keyword that stands for a piece, by its name. */
const PIECE = 'piece'
/** A piece has at least this many subschemas. A smaller one would take as much code to call as to write out. */
const LEAST_SIZE = 10

/** Writes the validator of a schema, which needs to report every date only if it has any. */
type Write = (schema: Schema, hasDates: boolean) => ValidatorCode

/**
 * The larger objects within outputs, each with a validator of its own. An API's replies hold the same few objects
 * thousands of times, and AJV's time grows with the square of a validator's size.
 */
export class Pieces {
  /** What each piece needs declared, itself last. */
  readonly #declarations = new Map<string, string[]>()

  /** The schema with a name in place of each piece, and the code that those names need. */
  cut(whole: Schema, write: Write): { schema: Schema; declarations: string[] } {
    // These keywords must see which fields their neighbours have looked at.
    if (/"unevaluated(Properties|Items)":/.test(JSON.stringify(whole))) return { schema: whole, declarations: [] }
    const needed = new Set<string>()
    const schema = mapParts(whole, (part) => mapSubschemas(part, (child) => this.#cut(child, write, needed).schema))
    return { schema, declarations: this.#declarationsOf(needed) }
  }

  #cut(full: Schema, write: Write, needed: Set<string>): Cut {
    const below = new Set<string>()
    const cut = { size: 1, hasDates: String(full.format).startsWith('date'), refers: full.$ref !== undefined }
    const schema = mapSubschemas(full, (child) => {
      const inner = this.#cut(child, write, below)
      cut.size += inner.size
      cut.hasDates ||= inner.hasDates
      cut.refers ||= inner.refers
      return inner.schema
    })
    // A reference to a recursive part means something only within its own whole.
    if (cut.size < LEAST_SIZE || cut.refers) {
      for (const name of below) needed.add(name)
      return { ...cut, schema }
    }

    const name = `piece_${createHash('sha256').update(JSON.stringify(schema)).digest('hex').slice(0, 16)}`
    if (!this.#declarations.has(name)) {
      const { body, declarations } = write(schema, cut.hasDates)
      const own = `const ${name} = (() => {\n${body}\n})();`
      this.#declarations.set(name, [...this.#declarationsOf(below), ...declarations, own])
    }
    needed.add(name)
    return { ...cut, size: 1, schema: { [PIECE]: name } }
  }

  #declarationsOf(names: Set<string>): string[] {
    return [...new Set([...names].flatMap((name) => this.#declarations.get(name) ?? []))]
  }
}

interface Cut {
  schema: Schema
  size: number
  hasDates: boolean
  refers: boolean
}

/** A piece's problems are placed as if it had been written out. Only a value that fails pays for that. */
export function callPieces(ajv: Ajv2020): void {
  ajv.addKeyword({
    keyword: PIECE,
    code(context) {
      const { gen, it, data } = context
      const piece = new Name(context.schema)
      const fits = gen.const('fits', _`${piece}(${data})`)
      const path = strConcat(new Name('instancePath'), it.errorPath)
      gen.if(_`!${fits}`, () =>
        gen.forOf('problem', _`${piece}.errors`, (problem) => {
          const placed = _`{...${problem}, instancePath: ${path} + ${problem}.instancePath, schemaPath: ${it.errSchemaPath} + ${problem}.schemaPath.slice(1)}`
          gen.code(_`if(errors++ < ${MOST_PROBLEMS_KEPT}) (vErrors ??= []).push(${placed})`)
        }),
      )
      context.ok(fits)
    },
  })
}
