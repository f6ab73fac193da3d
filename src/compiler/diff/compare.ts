import { isDeepStrictEqual } from 'node:util'
import { own } from '../json.js'
import type { Schema } from '../schema/walk.js'
import { bytes } from '../units.js'
import type { Change, Contract, ContractTool } from './contract.js'
import { compareLimits, compareRefusal } from './limits.js'
import { compareSchemas, type Effect } from './schemas.js'

const HTTP_SWITCHES = [
  { key: 'accept', generous: 'lenient', strict: 'strict' },
  { key: 'oauth', generous: true, strict: false },
] as const

const change = (breaking: boolean, path: string, message: string): Change => ({ breaking, path, message })
const lacking = (names: readonly string[] = [], others: readonly string[] = []): string[] =>
  names.filter((name) => !others.includes(name))

/** Every change between two contracts, those that break agents first. */
export function compareContracts(before: Contract, after: Contract): Change[] {
  const changes = [
    ...compareEntries(
      'tools',
      before.tools,
      after.tools,
      () => true,
      (older, newer, path) => compareTool(older, newer, path, after),
    ),
    ...compareLimits(before, after),
    ...compareHttp(before.http ?? {}, after.http ?? {}),
    ...compareRefusal(before.missingScope, after.missingScope, 'missingScope'),
    ...(before.protocols && after.protocols ? compareNames('protocols', before.protocols, after.protocols, true) : []),
    // What a lost plan does to its accounts shows in the limits.
    ...compareNames('plans', before.plans, after.plans, false),
    ...compareScopes(before, after),
    ...compareEntries('resources', before.resources, after.resources, () => false, harmless),
    ...compareEntries('errors', before.errors, after.errors, () => false, harmless),
    ...compareEntries('sentences', before.sentences, after.sentences, () => false, harmless),
    ...(['name', 'version', 'instructions', 'credits'] as const).flatMap((key) =>
      harmless(before[key], after[key], key),
    ),
  ]
  const [oldDefault, newDefault] = [before.plans?.[0], after.plans?.[0]]
  if (oldDefault && newDefault && oldDefault !== newDefault)
    changes.push(change(false, 'plans', `accounts without a plan move from ${oldDefault} to ${newDefault}`))
  if (before.credits?.idempotency && after.credits?.idempotency === false)
    changes.push(change(true, 'credits.idempotency', 'turned off'))
  return changes.sort((a, b) => Number(b.breaking) - Number(a.breaking))
}

const harmless = (before: unknown, after: unknown, path: string): Change[] =>
  isDeepStrictEqual(before, after) ? [] : [change(false, path, 'changed')]

function compareEntries<Entry>(
  section: string,
  before: Record<string, Entry> | undefined,
  after: Record<string, Entry> | undefined,
  isMissed: (removed: Entry) => boolean,
  compare: (before: Entry, after: Entry, path: string) => Change[],
): Change[] {
  return Object.keys({ ...before, ...after }).flatMap((name) => {
    const [older, newer, path] = [own(before, name), own(after, name), `${section}.${name}`]
    if (older === undefined) return [change(false, path, 'added')]
    return newer === undefined ? [change(isMissed(older), path, 'removed')] : compare(older, newer, path)
  })
}

function compareNames(
  path: string,
  before: string[] | undefined,
  after: string[] | undefined,
  lossBreaks: boolean,
): Change[] {
  return [
    ...lacking(before, after).map((name) => change(lossBreaks, path, `${name} removed`)),
    ...lacking(after, before).map((name) => change(false, path, `${name} added`)),
  ]
}

function compareHttp(before: NonNullable<Contract['http']>, after: NonNullable<Contract['http']>): Change[] {
  const caps = (['maxBodyBytes', 'maxBatch', 'maxDepth'] as const).flatMap((key) => {
    const [older, newer] = [bytes(before[key] ?? Infinity), bytes(after[key] ?? Infinity)]
    const message = `${newer < older ? 'lowered' : 'raised'} from ${before[key] ?? 'undeclared'} to ${after[key] ?? 'undeclared'}`
    return older === newer ? [] : [change(newer < older, `http.${key}`, message)]
  })
  const switches = HTTP_SWITCHES.flatMap(({ key, generous, strict }) => {
    if (before[key] === after[key]) return []
    const message = `changed from ${before[key] ?? 'undeclared'} to ${after[key] ?? 'undeclared'}`
    return [change(before[key] === generous && after[key] === strict, `http.${key}`, message)]
  })
  return [...caps, ...switches]
}

/** A key that held a scope for the sake of those it implied loses them with it. */
function compareScopes(before: Contract, after: Contract): Change[] {
  const needed = Object.values(after.tools ?? {}).flatMap((tool) => tool.scopes ?? [])
  const anyNeeded = (scopes: readonly string[] = []): boolean => scopes.some((scope) => needed.includes(scope))
  return compareEntries(
    'scopes',
    before.scopes,
    after.scopes,
    ({ implies }) => anyNeeded(implies),
    (older, newer, path) => [
      ...compareNames(
        `${path}.implies`,
        older.implies,
        newer.implies,
        anyNeeded(lacking(older.implies, newer.implies)),
      ),
      ...harmless(older.description, newer.description, `${path}.description`),
    ],
  )
}

function compareTool(before: ContractTool, after: ContractTool, path: string, contract: Contract): Change[] {
  const held = new Set(before.scopes)
  for (const scope of held) for (const implied of own(contract.scopes, scope)?.implies ?? []) held.add(implied)
  const changes = [
    ...lacking(after.scopes, before.scopes).map((scope) =>
      change(!held.has(scope), `${path}.scopes`, `now needs ${scope}`),
    ),
    ...lacking(before.scopes, after.scopes).map((scope) => change(false, `${path}.scopes`, `no longer needs ${scope}`)),
    ...compareToolSchemas(before.input, after.input, `${path}.input`, 'narrowed'),
    ...compareToolSchemas(before.output, after.output, `${path}.output`, 'widened'),
    ...compareNames(`${path}.errors`, before.errors, after.errors, false),
    ...(['title', 'description', 'destructive', 'openWorld', 'ids', 'example'] as const).flatMap((key) =>
      harmless(before[key], after[key], `${path}.${key}`),
    ),
  ]
  // A contract that gives a tool's input but no output says that it has none.
  if (before.output && !after.output) changes.push(change(after.input !== undefined, `${path}.output`, 'removed'))
  if (before.kind !== after.kind)
    changes.push(
      change(
        before.kind === 'reading' && after.kind === 'acting',
        `${path}.kind`,
        `is now ${after.kind ?? 'undeclared'}`,
      ),
    )
  if (!before.paid !== !after.paid) changes.push(change(!before.paid, path, after.paid ? 'is now paid' : 'is now free'))
  else if (before.paid?.exampleCost !== after.paid?.exampleCost) {
    // The same call for more credits is refused to an agent that keeps its maxCredits.
    const isDearer = Number(after.paid?.exampleCost) > Number(before.paid?.exampleCost)
    changes.push(
      change(
        isDearer && isDeepStrictEqual(before.example, after.example),
        `${path}.paid.exampleCost`,
        `changed from ${before.paid?.exampleCost} to ${after.paid?.exampleCost}`,
      ),
    )
  }
  return changes
}

/** An agent sends the input, which must not narrow, and reads the output, which must not widen. */
function compareToolSchemas(
  before: Schema | undefined,
  after: Schema | undefined,
  path: string,
  harmful: Effect,
): Change[] {
  if (!before || !after) return after ? [change(false, path, 'added')] : []
  const changes = compareSchemas(before, after, path).map(({ effect, ...rest }) => ({
    breaking: effect === harmful || effect === 'removed',
    ...rest,
  }))
  const key = (one: Change): string => `${one.path} ${one.message}`
  const breaking = new Set(changes.filter((one) => one.breaking).map(key))
  return changes.filter((one) => one.breaking || !breaking.has(key(one)))
}
