import { type Definition, RULED_OUT, type SchemaProblem } from '../../definition/definition.js'
import { fill } from '../../definition/fill.js'
import { type JsonObject, parsePointer } from '../../definition/json.js'
import { Refusal } from '../refusal.js'
import { hasType, type SchemasAt, type Step, schemasIn } from '../schemas-at.js'
import type { Tool } from '../tools.js'
import { validateWithRepairs } from './repair.js'

type Phrases = Definition['phrases']

const MOST_PROBLEMS_NAMED = 4
const MOST_PROBLEMS_READ = 50
const LONGEST_NAME = 40
const LONGEST_STEP_READ = 256
/** These only repeat what the problems beneath them say. */
const UNWORDED = new Set(['if', 'propertyNames', RULED_OUT])

/** The caller chose some of these names, so odd ones are cut short and quoted. */
function fieldName(steps: string[], phrases: Phrases): string {
  const parts = steps.map((step) => {
    if (/^\d{1,9}$/.test(step)) return `[${step}]`
    const name = step.slice(0, LONGEST_NAME)
    return /^[\w-]+$/.test(name) ? `.${name}` : `[${JSON.stringify(name.replace(/[<>\0]/g, '?').toWellFormed())}]`
  })
  return parts.join('').replace(/^\./, '') || (phrases.arguments as string)
}

function describe(
  { keyword, instancePath, params, propertyName }: SchemaProblem,
  schemasAt: SchemasAt,
  phrases: Phrases,
): string {
  const steps = parsePointer(instancePath)
  const stray = params.additionalProperty ?? params.unevaluatedProperty
  const child = params.missingProperty ?? stray ?? propertyName
  const named = fieldName(child === undefined ? steps : [...steps, String(child)], phrases)
  const field = propertyName === undefined ? named : fill(phrases.key, { field: named })

  if (stray !== undefined) {
    const known =
      params.known ??
      schemasAt(steps)
        .flatMap(({ properties = {} }) => Object.keys(properties))
        .join(', ')
    return fill(known ? phrases.additionalProperties : phrases.noProperties, { field, known })
  }
  const types = [params.type].flat().map((type) => phrases[`type.${type}`])
  const allowed = (params.allowedValues as unknown[] | undefined) ?? [params.allowedValue]
  const problem = fill(phrases[keyword] ?? phrases.otherwise, {
    ...params,
    field,
    other: params.property,
    type: types.join(phrases.or),
    values: allowed.map((value) => JSON.stringify(value)).join(', '),
  })
  // A format's name or a regular expression says little about what to send. The field's description says it in words.
  const hint = ['format', 'pattern'].includes(keyword) && schemasAt(steps).find((form) => form.description)?.description
  return hint ? `${problem} (${hint.trim().replace(/\.$/, '')})` : problem
}

/** The branches of an `anyOf` or `oneOf` are alternatives, and are worded as such. */
function describeAll(problems: readonly SchemaProblem[], schemasAt: SchemasAt, phrases: Phrases): string[] {
  const isBranchOf = (branch: SchemaProblem, choice: SchemaProblem): boolean =>
    /^(any|one)Of$/.test(choice.keyword) &&
    branch.schemaPath.startsWith(`${choice.schemaPath}/`) &&
    `${branch.instancePath}/`.startsWith(`${choice.instancePath}/`)

  const described = problems
    .filter((problem) => !problems.some((choice) => isBranchOf(problem, choice)))
    .flatMap((problem) => {
      const branches = problems.filter((branch) => isBranchOf(branch, problem))
      if (branches.length === 0 || problem.params.passingSchemas) return describe(problem, schemasAt, phrases)
      const branchOf = ({ schemaPath }: SchemaProblem): string =>
        schemaPath.slice(problem.schemaPath.length).split('/')[1] as string
      const alternatives = [...new Set(branches.map(branchOf))].map((branch) =>
        describeAll(
          branches.filter((one) => branchOf(one) === branch),
          schemasAt,
          phrases,
        ),
      )
      // With one left, its problems are simply the value's.
      if (alternatives.length === 1) return alternatives.flat()
      const worded = alternatives.map((all) => all.slice(0, MOST_PROBLEMS_NAMED / 2).join(phrases.and))
      return [...new Set(worded)].slice(0, MOST_PROBLEMS_NAMED).join(phrases.or)
    })
  return [...new Set(described)]
}

/** A key may be as long as the body, and describing goes over each pointer many times. */
function withShortSteps(problem: SchemaProblem): SchemaProblem {
  const steps = problem.instancePath.split('/').map((step) => step.slice(0, LONGEST_STEP_READ))
  return { ...problem, instancePath: steps.join('/') }
}

const isStorable = (text: string): boolean => !text.includes('\0') && text.isWellFormed()

/** Beyond the safe range an integer stands for its neighbours too: a client may have rounded it before it was sent. */
function isTooLarge(value: number, schemasAt: SchemasAt, steps: Step[]): boolean {
  if (Math.abs(value) <= Number.MAX_SAFE_INTEGER) return false
  if (!Number.isFinite(value)) return true
  const forms = schemasAt(steps)
  return forms.some((form) => hasType(form, 'integer')) && !forms.some((form) => hasType(form, 'number'))
}

/** Finds what JSON can carry but Postgres or a number cannot hold. Returns its phrase, and leaves `steps` at it. */
function findUnstorable(value: unknown, schemasAt: SchemasAt, steps: Step[]): string | undefined {
  if (typeof value === 'string') return isStorable(value) ? undefined : 'unstorable'
  if (typeof value === 'number') return isTooLarge(value, schemasAt, steps) ? 'unsafeNumber' : undefined
  if (typeof value !== 'object' || value === null) return undefined
  for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
    steps.push(key)
    const member = (value as JsonObject)[key]
    const phrase = findUnstorable(key, schemasAt, steps) ?? findUnstorable(member, schemasAt, steps)
    if (phrase) return phrase
    steps.pop()
  }
  return undefined
}

/** Repairs the input in place and fills in its defaults. */
export function checkArguments(tool: Tool, input: JsonObject, { phrases, http }: Definition): Refusal | undefined {
  const validate = tool.validateInput
  const schemasAt = schemasIn(tool.inputSchema)
  const isValid = validateWithRepairs(input, validate, schemasAt, http.maxDepth)

  const steps: Step[] = []
  const unstorable = findUnstorable(input, schemasAt, steps)
  if (isValid && !unstorable) return undefined

  const found = validate.errors ?? []
  const problems = found.filter(({ keyword }) => !UNWORDED.has(keyword))
  const all = unstorable
    ? [fill(phrases[unstorable], { field: fieldName(steps.map(String), phrases) })]
    : describeAll(problems.slice(0, MOST_PROBLEMS_READ).map(withShortSteps), schemasAt, phrases)
  const named = all.slice(0, MOST_PROBLEMS_NAMED)
  const notKept = (validate.errorCount ?? found.length) - found.length
  const unread = unstorable ? 0 : Math.max(0, problems.length + notKept - MOST_PROBLEMS_READ)
  const count = all.length - named.length + unread
  if (count > 0) named.push(fill(phrases.more, { count }))
  return new Refusal('invalid_arguments', { values: { problems: named.join('; '), tool: tool.name } })
}
