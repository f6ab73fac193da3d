import { _, type Ajv2020, type CodeKeywordDefinition, type KeywordCxt, Name } from 'ajv/dist/2020.js'
import { strConcat } from 'ajv/dist/compile/codegen/index.js'
import { usePattern } from 'ajv/dist/vocabularies/code.js'
import { own } from '../json.js'
import { MOST_PROBLEMS_KEPT } from './rewrite.js'

type Change = (context: KeywordCxt, original: () => void) => void
/** Gives the number by which `follow` knows the part that a reference leads to. */
export type NumberPart = (reference: string, isAlternative: boolean, from: Ajv2020) => number

const YEAR_ZERO = /^0000/
const ODD_TIMES = [
  // A zone 16 hours or more from UTC.
  /[+-](?:1[6-9]|2\d)(?::?\d\d)?$/,
  // A leap second with a fraction, or at an hour or a minute that no clock shows.
  /:60\.0*[1-9]|(?:^|[Tt ])(?:2[4-9]|[3-9]\d|\d\d:[6-9]\d):/,
  // More digits than its parser has room for.
  /\.\d{61}/,
]
/** What a format's standard allows and Postgres refuses. */
const UNSTORABLE: Record<string, RegExp[]> = {
  uuid: [/^[Uu][Rr][Nn]:/],
  date: [YEAR_ZERO],
  time: ODD_TIMES,
  'date-time': [YEAR_ZERO, ...ODD_TIMES, /^.{10}[^Tt ]/],
  duration: [/\d{8}[YW]|\d{9}[MDH]|\d{12}S/],
}

/** Only so many can be named in a refusal, so the rest need not say which alternative they are of. */
const MOST_PROBLEMS_PLACED = 200

const SIZES = ['maxLength', 'maxItems', 'maxProperties']
const LOOPS = ['items', 'additionalProperties', 'patternProperties', 'unevaluatedItems', 'unevaluatedProperties']

/** In place, because a keyword that is added again runs last, and the order decides which problem is named first. */
function change(ajv: Ajv2020, keyword: string, write: Change): CodeKeywordDefinition {
  const definition = ajv.getKeyword(keyword) as CodeKeywordDefinition
  const { code } = definition
  definition.code = (context, type) => write(context, () => code(context, type))
  return definition
}

/** A size comes first among the keywords of its type. Without `allErrors`, AJV puts the rest in its `else`. */
export function stopAtSizes(ajv: Ajv2020): void {
  // AJV's record of evaluated fields is made among the keywords that would be skipped, and is written to later.
  for (const keyword of SIZES.filter((size) => size !== 'maxProperties' || !ajv.opts.unevaluated)) {
    change(ajv, keyword, (context, original) => {
      Object.assign(context, { allErrors: false })
      original()
    })
  }
}

export function findRepeatsInOnePass(ajv: Ajv2020): void {
  const definition = change(ajv, 'uniqueItems', (context) => {
    if (context.schema) context.fail(_`hasRepeats(${context.data})`)
  })
  definition.error = undefined
}

/** Among alternatives, only the validator knows whose fields these are. */
export function nameKnownFields(ajv: Ajv2020): void {
  const definition = ajv.getKeyword('additionalProperties') as CodeKeywordDefinition
  definition.error = {
    message: '',
    params: ({ params, parentSchema }) =>
      _`{additionalProperty: ${params.additionalProperty}, known: ${Object.keys(parentSchema?.properties ?? {}).join(', ')}}`,
  }
}

export function divideInDecimal(ajv: Ajv2020): void {
  change(ajv, 'multipleOf', (context) => context.fail(_`!isMultiple(${context.data}, ${context.schema as number})`))
}

/** A handler that passes such a value on would answer `internal`, and the caller could not know why. */
export function refuseWhatPostgresDoes(ajv: Ajv2020): void {
  change(ajv, 'format', (context, original) => {
    const pattern = own(UNSTORABLE, context.schema)
      ?.map(({ source }) => source)
      .join('|')
    if (pattern)
      context.fail(_`typeof ${context.data} === "string" && ${usePattern(context, pattern)}.test(${context.data})`)
    original()
  })
}

/** In place of AJV's own, whose time and problems double with each level at which two alternatives recur. */
export function followReferences(ajv: Ajv2020, numberPart: NumberPart): void {
  change(ajv, '$ref', (context) => {
    const { gen, it, data, schema } = context
    const part = numberPart(schema, it.compositeRule === true, ajv)
    const path = strConcat(new Name('instancePath'), it.errorPath)
    const site = ajv.opts.allErrors ? _`errors < ${MOST_PROBLEMS_PLACED} ? ${it.errSchemaPath} : ""` : ''
    const problems = gen.const('problems', _`follow(${part}, ${data}, ${path}, ${site})`)
    gen.forOf('problem', problems, (problem) =>
      gen.code(_`if(errors++ < ${MOST_PROBLEMS_KEPT}) (vErrors ??= []).push(${problem})`),
    )
    context.ok(_`${problems}.length === 0`)
  })
}

/** Makes a validator that stops at the first problem report the first of every item instead. */
export function reportEveryItem(ajv: Ajv2020): void {
  for (const keyword of LOOPS) {
    change(ajv, keyword, (context, original) => {
      const subschema = context.subschema.bind(context)
      context.subschema = (applied, valid) => {
        const inner = subschema({ ...applied, compositeRule: true }, valid)
        // This only keeps the loop going: the verdict comes from the count of errors.
        context.gen.assign(valid, true)
        return inner
      }
      original()
    })
  }
}
