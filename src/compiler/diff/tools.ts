import type { Schema } from '../json-schema.js'
import { mapParts } from '../schema/walk.js'
import { scopesReached } from '../scopes.js'
import { milliseconds } from '../units.js'
import { change, compareAllowance, compareEntries, compareNames, harmless, lacking } from './changes.js'
import type { Change, Contract, ContractTool } from './contract.js'
import { withoutIdleDefaults } from './defaults.js'
import { withPartNamesOf } from './part-names.js'
import { compareIds } from './resources.js'
import { compareSchemas, type Effect } from './schemas.js'
import { compareToolUpstreams } from './upstreams.js'

/** An agent sends the input, which must not narrow or mean something else, and reads the output, which must not widen. */
const HARMFUL: Record<'input' | 'output', readonly Effect[]> = {
  input: ['narrowed', 'removed', 'redefaulted'],
  output: ['widened', 'removed'],
}

export function compareTools(before: Contract, after: Contract): Change[] {
  return compareEntries(
    'tools',
    before.tools,
    after.tools,
    () => true,
    (older, newer, path) => [
      ...compareNeeds(older, newer, `${path}.scopes`, after),
      ...compareToolSchemas(older, newer, 'input', path),
      ...compareToolSchemas(older, newer, 'output', path),
      ...compareFences(older.untrusted, newer.untrusted, `${path}.untrusted`),
      ...compareErrors(older.errors, newer.errors, `${path}.errors`),
      ...compareIds(older, newer, `${path}.ids`, [before, after]),
      ...compareAllowance(older.timeout, newer.timeout, milliseconds, `${path}.timeout`),
      ...compareHints(older, newer, path),
      ...comparePrice(older, newer, path),
      ...compareMetering(older, newer, `${path}.paid.metered`),
      ...compareReplay(older, newer, `${path}.replay`),
      ...compareToolUpstreams(older, newer, path, [before, after]),
      ...(['title', 'description', 'example'] as const).flatMap((key) =>
        harmless(older[key], newer[key], `${path}.${key}`),
      ),
    ],
  )
}

function compareNeeds(before: ContractTool, after: ContractTool, path: string, { scopes }: Contract): Change[] {
  const held = scopesReached(before.scopes ?? [], scopes)
  return [
    ...lacking(after.scopes, before.scopes).map((scope) => change(!held.has(scope), path, `now needs ${scope}`)),
    ...lacking(before.scopes, after.scopes).map((scope) => change(false, path, `no longer needs ${scope}`)),
  ]
}

function compareToolSchemas(
  before: ContractTool,
  after: ContractTool,
  side: keyof typeof HARMFUL,
  toolPath: string,
): Change[] {
  const [older, newer, path] = [before[side], after[side], `${toolPath}.${side}`]
  if (!older) return newer ? [change(false, path, 'added')] : []
  // A contract that gives a tool's input but no output says that it has none.
  if (!newer) return side === 'output' ? [change(after.input !== undefined, path, 'removed')] : []
  const asEnforced = (schema: Schema): Schema =>
    side === 'input' ? mapParts(schema, (part, isRoot) => withoutIdleDefaults(part, !isRoot)) : schema
  const changes = compareSchemas(asEnforced(older), asEnforced(withPartNamesOf(older, newer)), path).map(
    ({ effect, ...rest }) => ({
      breaking: HARMFUL[side].includes(effect),
      ...rest,
    }),
  )
  const key = (one: Change): string => `${one.path} ${one.message}`
  const breaking = new Set(changes.filter((one) => one.breaking).map(key))
  return changes.filter((one) => one.breaking || !breaking.has(key(one)))
}

/** An agent takes text that has no fence for the server's own. */
const compareFences = (before: string[] | undefined, after: string[] | undefined, path: string): Change[] =>
  before && after ? compareNames(path, before, after, true) : []

/** Agents branch on codes, so one that gives way to another is missed. One that only goes is never met. */
const compareErrors = (before: string[] | undefined, after: string[] | undefined, path: string): Change[] =>
  compareNames(path, before, after, lacking(after, before).length > 0)

/** By these a client decides whether to ask its user first, and whether a call may be sent again. */
function compareHints(before: ContractTool, after: ContractTool, path: string): Change[] {
  const changes = (['destructive', 'openWorld'] as const)
    .filter((key) => !before[key] !== !after[key])
    .map((key) => change(!before[key], `${path}.${key}`, `is now ${after[key] ?? 'undeclared'}`))
  if (before.idempotent !== undefined && after.idempotent === !before.idempotent)
    changes.push(change(before.idempotent, `${path}.idempotent`, `is now ${after.idempotent}`))
  if (before.kind !== after.kind) {
    const nowActs = before.kind === 'reading' && after.kind === 'acting'
    changes.push(change(nowActs, `${path}.kind`, `is now ${after.kind ?? 'undeclared'}`))
  }
  return changes
}

/** An agent that keeps its maxCredits is refused a dearer call, and a new example cannot show that the old one is not. */
function comparePrice({ paid: before }: ContractTool, { paid: after }: ContractTool, path: string): Change[] {
  if (!before !== !after) return [change(!before, path, after ? 'is now paid' : 'is now free')]
  const key = before?.price !== undefined && after?.price !== undefined ? 'price' : 'exampleCost'
  const [older, newer] = [before, after].map((paid) => paid?.[key] ?? paid?.price)
  const message = `changed from ${older ?? 'undeclared'} to ${newer ?? 'undeclared'}`
  const changes = older === newer ? [] : [change(Number(newer) > Number(older), `${path}.paid.${key}`, message)]
  if ((before?.price === undefined) === (after?.price === undefined)) return changes
  // Without a fixed price, any call but the example may cost more than it did.
  const isFixed = after?.price !== undefined
  return [...changes, change(!isFixed, `${path}.paid.price`, isFixed ? `is now ${after.price}` : 'is no longer fixed')]
}

/**
 * A metered call may spend all of a `maxCredits` that was meant as a margin. One that is quoted instead is refused where
 * it would have done what its budget allowed. A fixed price is judged by its amount.
 */
function compareMetering({ paid: before }: ContractTool, { paid: after }: ContractTool, path: string): Change[] {
  if (!before || !after || !before.metered === !after.metered) return []
  return [change(after.price === undefined, path, after.metered ? 'turned on' : 'turned off')]
}

/** A retry that is not replayed does the work twice. A paid tool replays under `credits`. */
function compareReplay(
  { replay: before }: ContractTool,
  { replay: after, paid }: ContractTool,
  path: string,
): Change[] {
  if (!before !== !after) return [change(!after && !paid, path, after ? 'turned on' : 'turned off')]
  const [older, newer] = [before, after].map((replay) => (typeof replay === 'string' ? replay : undefined))
  return compareAllowance(older, newer, milliseconds, path)
}
