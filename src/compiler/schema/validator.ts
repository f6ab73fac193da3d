import { createRequire } from 'node:module'
import { _, Ajv2020, type ValidateFunction } from 'ajv/dist/2020.js'
import standalone from 'ajv/dist/standalone/index.js'
import { fullFormats } from 'ajv-formats/dist/formats.js'
import { RULED_OUT } from '../../definition/definition.js'
import { filterEntries } from '../json.js'
import type { Schema } from '../json-schema.js'
import {
  divideInDecimal,
  findRepeatsInOnePass,
  followReferences,
  type NumberPart,
  nameKnownFields,
  refuseWhatPostgresDoes,
  reportEveryItem,
  stopAtSizes,
} from './keywords.js'
import { callPieces, Pieces } from './pieces.js'
import { rewriteValidator, type ValidatorCode } from './rewrite.js'
import { withTagsFirst } from './tags.js'
import { mapParts, mapSubschemas, NOTES, partName, partsOf } from './walk.js'

const require = createRequire(import.meta.url)

/** The formats that are enforced. */
export const FORMATS = [
  ...['date', 'time', 'date-time', 'duration', 'email', 'hostname', 'ipv4', 'ipv6', 'uri', 'uri-reference'],
  ...['uri-template', 'uuid', 'json-pointer', 'regex', 'byte', 'int32', 'int64', 'float', 'double'],
]

type Role = 'input' | 'output'

export interface CompiledSchema extends ValidatorCode {
  /** Made from that code, so the compiler checks examples as the server will. */
  validate: ValidateFunction
}

/** The spec language has already checked the schema's keywords. Each part is made when it is first read. */
export function compileSchema(enforced: Schema, role: Role): CompiledSchema {
  let code: ValidatorCode | undefined
  let validate: ValidateFunction | undefined
  const written = (): ValidatorCode => {
    code ??= writeSchema(enforced, role, new Pieces())
    return code
  }
  return {
    get body() {
      return written().body
    },
    get declarations() {
      return written().declarations
    },
    get validate() {
      const { body, declarations } = written()
      validate ??= new Function('require', ['"use strict"', ...declarations, body].join(';\n'))(require)
      return validate as ValidateFunction
    },
  }
}

/** Only the code. Outputs that are written with the same `pieces` share the validators of what they have in common. */
export function writeSchema(enforced: Schema, role: Role, pieces: Pieces): ValidatorCode {
  const rules = mapParts(enforced, (part) => rulesOf(part, role))
  const hasDates = JSON.stringify(rules).includes('"format":"date')
  if (role === 'input') return writeWithParts(withTagsFirst(rules), role, hasDates)
  const cut = pieces.cut(rules, (piece, pieceHasDates) => writeWithParts(piece, role, pieceHasDates))
  const { body, declarations } = writeWithParts(cut.schema, role, hasDates)
  return { body, declarations: [...new Set([...cut.declarations, ...declarations])] }
}

/** AJV copies schemas into its code, and two that differ only in their notes can have one validator. */
function rulesOf(schema: Schema, role: Role): Schema {
  const isRule = (keyword: string): boolean =>
    keyword === 'default' ? role === 'input' : !NOTES.includes(keyword) && !keyword.startsWith('x-')
  return mapSubschemas(
    filterEntries(schema, (_, keyword) => isRule(keyword)),
    (child) => rulesOf(child, role),
  )
}

function writeWithParts(whole: Schema, role: Role, hasDates: boolean): ValidatorCode {
  const { $defs: _parts, ...root } = whole
  const wanted: { schema: Schema; fills: boolean }[] = [{ schema: root, fills: true }]
  // No default is filled in inside an alternative, so a part that is used there too has two validators.
  const numberPart: NumberPart = (reference, isAlternative, from) => {
    const schema = partsOf(whole)[partName(reference)]
    if (!schema) throw new Error(`${reference} leads to no part of the schema.`)
    const fills = role === 'output' || (from.opts.useDefaults === true && !isAlternative)
    const known = wanted.findIndex((part) => part.schema === schema && part.fills === fills)
    return known >= 0 ? known : wanted.push({ schema, fills }) - 1
  }

  const bodies: string[] = []
  for (const { schema, fills } of wanted) bodies.push(writeValidator(schema, { role, fills, hasDates, numberPart }))
  const linked = `return linkedValidators([\n${bodies.map((body) => `(follow) => {\n${body}\n},`).join('\n')}\n]);`
  return rewriteValidator(bodies.length > 1 ? linked : bodies.join())
}

/**
 * The body of a function that returns the validator. Each has an AJV of its own, because AJV numbers the names in its
 * code: in a shared one, a new tool would change the generated code of every later tool.
 */
function writeValidator(
  schema: Schema,
  { role, fills, hasDates, numberPart }: { role: Role; fills: boolean; hasDates: boolean; numberPart: NumberPart },
): string {
  const ajv = new Ajv2020({
    meta: false,
    validateSchema: false,
    strict: false,
    strictNumbers: true,
    logger: false,
    messages: false,
    ownProperties: true,
    allErrors: role === 'input',
    useDefaults: role === 'input' && fills,
    formats: fullFormats,
    code: {
      source: true,
      esm: true,
      lines: true,
      formats: _`require("ajv-formats/dist/formats").fullFormats`,
      // Only the source is wanted, so AJV is spared making a function of it.
      process: (_source, env) => `return function ${env?.validateName}() {}`,
    },
  })
  // Tracking evaluated fields slows every call, and throws for some patternProperties beside a oneOf.
  ajv.opts.unevaluated = /"unevaluated(Properties|Items)":/.test(JSON.stringify(schema))
  stopAtSizes(ajv)
  findRepeatsInOnePass(ajv)
  divideInDecimal(ajv)
  followReferences(ajv, numberPart)
  callPieces(ajv)
  ajv.addKeyword({ keyword: RULED_OUT, code: (context) => context.fail() })
  if (role === 'input') {
    refuseWhatPostgresDoes(ajv)
    nameKnownFields(ajv)
  }
  // Dates are fitted from the problems reported, and one at a time would take a validation for each.
  if (role === 'output' && hasDates) reportEveryItem(ajv)

  // AJV writes one module for each validator. Without its exports, that is a function's body, with names of its own.
  const compiled = ajv.compile(schema)
  const written = standalone.default(ajv, compiled).replace(/^"use strict";\n(export .*\n)+/, '')
  return `${written.trim().replaceAll(/\n{2,}/g, '\n')}\nreturn ${compiled.name};`
}
