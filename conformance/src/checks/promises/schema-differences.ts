import { isDeepStrictEqual } from 'node:util'
import { isObject, type JsonObject, listOf, pathOf, valueAt } from '../../json.js'

/** What a schema says of one place. */
interface Shape {
  /** Undefined where alternatives or conditions leave no single set of rules. */
  rules?: JsonObject
  /** Each field that any part names, with the schemas that it has there. */
  fields: Map<string, unknown[]>
  items: unknown[]
}

/** Every client reads these, so a listing has no reason to leave one out. */
const ALWAYS_LISTED = ['type', 'minLength', 'maxLength', 'minItems', 'maxItems', 'minimum', 'maximum', 'required']
/** Some clients reject these, so a listing may tell them in words. It may not give others. */
const MAY_BE_TOLD = ['enum', 'pattern', 'format', 'multipleOf', 'default']
const BRANCHES = ['allOf', 'anyOf', 'oneOf', 'then', 'else']
const OTHER_LOGIC = ['not', 'if', 'dependentSchemas', 'dependentRequired', 'prefixItems']
const DEEPEST = 12
const MOST_PLACES = 5000

/** Follows references, and looks through a choice between one form and null. */
function unwrapped(node: unknown, root: JsonObject, depth = 0): JsonObject {
  if (!isObject(node) || depth > DEEPEST) return {}
  const { $ref, ...own } = node
  if (typeof $ref === 'string' && $ref.startsWith('#')) {
    const referred = unwrapped(valueAt(root, pathOf(decodeURIComponent($ref))), root, depth + 1)
    const clashes = Object.keys(own).some((key) => key !== 'description' && key !== 'title' && key in referred)
    return clashes ? { allOf: [referred, own] } : { ...referred, ...own }
  }
  const [keyword, second] = BRANCHES.filter((name) => name in node)
  if (!keyword || second || keyword === 'then' || keyword === 'else') return node
  const { [keyword]: forms, ...rest } = node
  const [only, another] = listOf(forms).filter((form) => valueAt(form, ['type']) !== 'null')
  const inner = unwrapped(only, root, depth + 1)
  const isAlone = !another && ![...ALWAYS_LISTED, 'properties'].some((key) => key in rest)
  return isAlone ? { ...inner, ...rest } : node
}

function partsOf(node: unknown, root: JsonObject, depth = 0): JsonObject[] {
  const schema = unwrapped(node, root)
  const dependent = isObject(schema.dependentSchemas) ? Object.values(schema.dependentSchemas) : []
  const branches = depth < 4 ? [...BRANCHES.flatMap((name) => listOf(schema[name])), schema.if, ...dependent] : []
  return [schema, ...branches.filter(isObject).flatMap((branch) => partsOf(branch, root, depth + 1))]
}

/** In one spelling, whichever the schema chose. */
function rulesOf(schema: JsonObject): JsonObject {
  const types = listOf(schema.type).filter((type) => type !== 'null')
  const values = ('const' in schema ? [schema.const] : listOf(schema.enum)).filter((value) => value !== null)
  const sorted = (items: unknown[]): string[] | undefined =>
    items.length > 0
      ? [...new Set(items.map((item) => (typeof item === 'string' ? item : JSON.stringify(item))))].sort()
      : undefined
  const { exclusiveMinimum: above, exclusiveMaximum: below } = schema
  const isWhole = types[0] === 'integer'
  const bounds = (...given: unknown[]): number[] => given.filter((bound) => typeof bound === 'number')
  const lower = bounds(schema.minimum, isWhole && typeof above === 'number' ? Math.floor(above) + 1 : above)
  const upper = bounds(schema.maximum, isWhole && typeof below === 'number' ? Math.ceil(below) - 1 : below)
  // Common libraries write out the range of a safe integer, which bounds nothing.
  const stated = (bound: number): number | undefined => (Math.abs(bound) < Number.MAX_SAFE_INTEGER ? bound : undefined)
  return {
    ...schema,
    type: sorted(types),
    enum: sorted(values),
    required: sorted(listOf(schema.required)),
    minLength: schema.minLength || undefined,
    minItems: schema.minItems || undefined,
    minimum: stated(Math.max(...lower)),
    maximum: stated(Math.min(...upper)),
  }
}

function shapeOf(nodes: unknown[], root: JsonObject): Shape {
  const parts = nodes.flatMap((node) => partsOf(node, root))
  const fields = new Map<string, unknown[]>()
  for (const { properties, required } of parts) {
    for (const name of listOf(required)) fields.set(String(name), fields.get(String(name)) ?? [])
    for (const [name, child] of Object.entries(isObject(properties) ? properties : {})) {
      if (child !== false) fields.set(name, [...(fields.get(name) ?? []), child])
    }
  }
  const [only, second] = parts
  const isPlain =
    only &&
    !second &&
    !OTHER_LOGIC.some((keyword) => keyword in only) &&
    listOf(only.type).filter((type) => type !== 'null').length < 2
  const items = parts.flatMap((part) => [...listOf(part.prefixItems), ...listOf(part.items)]).filter(isObject)
  return { rules: isPlain ? rulesOf(only) : undefined, fields, items }
}

const shown = (value: unknown): string =>
  value === undefined ? 'none' : Array.isArray(value) ? value.join(', ') : JSON.stringify(value)

function* ruleDifferences(declared: JsonObject, listed: JsonObject, pointer: string): Generator<string> {
  for (const keyword of [...ALWAYS_LISTED, ...MAY_BE_TOLD]) {
    const [promised, given] = [declared[keyword], listed[keyword]]
    const isTold = given === undefined && MAY_BE_TOLD.includes(keyword)
    // A type may be left to follow from the rest, and then so may what is said of that type.
    const isImplied = keyword === 'type' ? !promised || !given : !declared.type && given === undefined
    if (isDeepStrictEqual(promised, given) || isTold || isImplied) continue
    yield `${pointer || 'the root'} has ${keyword} ${shown(given)}, and in the contract ${shown(promised)}`
  }
}

/** Where a listed schema says something else than the contract's. A plainer way to say the same is no difference. */
export function schemaDifferences(declaredRoot: JsonObject, listedRoot: JsonObject): string[] {
  const differences: string[] = []
  // A listing ends a recursive schema, and one with alternatives at its root, in fields that take anything.
  const mayBeCutShort = JSON.stringify(declaredRoot).includes('"$ref"') || !shapeOf([declaredRoot], declaredRoot).rules
  const places = [{ pointer: '', depth: 0, nodes: [[declaredRoot], [listedRoot]] as unknown[][] }]
  for (const { pointer, depth, nodes } of places) {
    const [declared, listed] = [shapeOf(nodes[0] ?? [], declaredRoot), shapeOf(nodes[1] ?? [], listedRoot)]
    const takesAnything = depth > 0 && !listed.rules?.type && listed.fields.size + listed.items.length === 0
    if (takesAnything && declared.rules?.type && !mayBeCutShort) {
      differences.push(`${pointer} takes anything, and in the contract has type ${shown(declared.rules.type)}`)
    }
    if (takesAnything) continue
    const isComparable = declared.rules && listed.rules
    if (declared.rules && listed.rules) differences.push(...ruleDifferences(declared.rules, listed.rules, pointer))
    const descend = (step: string, below: unknown[][]): void => {
      const isDescribed = below.every(({ length }) => length > 0)
      if (!isDescribed || depth === DEEPEST || places.length === MOST_PLACES) return
      // Under alternatives, the rules of a field may hold for only one of them.
      const vague = (schemas: unknown[]): unknown[] => (isComparable || depth === 0 ? schemas : [...schemas, {}])
      places.push({ pointer: `${pointer}/${step}`, depth: depth + 1, nodes: below.map(vague) })
    }
    for (const name of new Set([...declared.fields.keys(), ...listed.fields.keys()])) {
      const [promised, given] = [declared.fields.get(name), listed.fields.get(name)]
      if (promised && given) descend(name, [promised, given])
      else if (given) differences.push(`${pointer}/${name} is listed, and is not in the contract`)
      else if (declared.rules) differences.push(`${pointer}/${name} is in the contract, and is not listed`)
    }
    descend('*', [declared.items, listed.items])
  }
  return differences
}
