import { bytes, milliseconds } from '../units.js'
import { compareAuth } from './auth.js'
import { change, compareAllowance, compareEntries, compareNames, compareSwitch, harmless, lacking } from './changes.js'
import type { Change, Contract } from './contract.js'
import { compareCredits } from './credits.js'
import { compareLimits, compareRefusal } from './limits.js'
import { compareResources } from './resources.js'
import { compareForms, compareScenarios } from './scenarios.js'
import { compareToolLists } from './tool-list.js'
import { compareTools } from './tools.js'
import { compareUpstreams } from './upstreams.js'

const HTTP_SWITCHES = [
  { key: 'accept', generous: 'lenient', strict: 'strict' },
  { key: 'oauth', generous: true, strict: false },
] as const

/** Every change between two contracts, those that break agents first. */
export function compareContracts(before: Contract, after: Contract): Change[] {
  const changes = [
    ...compareTools(before, after),
    ...compareToolLists(before, after),
    ...compareAuth(before, after),
    ...compareLimits(before, after),
    ...compareHttp(before.http ?? {}, after.http ?? {}),
    ...compareRefusal(before.missingScope, after.missingScope, 'missingScope'),
    ...(before.protocols && after.protocols ? compareNames('protocols', before.protocols, after.protocols, true) : []),
    // What a lost plan does to its accounts shows in the limits.
    ...compareNames('plans', before.plans, after.plans, false),
    ...compareScopes(before, after),
    ...compareResources(before, after),
    ...compareUpstreams(before, after),
    ...compareCredits(before, after),
    ...compareFiles(before, after),
    ...compareScenarios(before, after),
    ...compareForms(before, after),
    ...compareEntries('errors', before.errors, after.errors, () => false, harmless),
    ...compareEntries('sentences', before.sentences, after.sentences, () => false, harmless),
    ...(['name', 'version', 'instructions'] as const).flatMap((key) => harmless(before[key], after[key], key)),
  ]
  const [oldDefault, newDefault] = [before.plans?.[0], after.plans?.[0]]
  if (oldDefault && newDefault && oldDefault !== newDefault)
    changes.push(change(false, 'plans', `accounts without a plan move from ${oldDefault} to ${newDefault}`))
  return changes.sort((a, b) => Number(b.breaking) - Number(a.breaking))
}

function compareFiles({ files: before }: Contract, { files: after }: Contract): Change[] {
  return [
    ...(['maxBytes', 'quotaBytes'] as const).flatMap((key) =>
      compareAllowance(before?.[key], after?.[key], bytes, `files.${key}`),
    ),
    ...(['linkLifetime', 'uploadLifetime'] as const).flatMap((key) =>
      compareAllowance(before?.[key], after?.[key], milliseconds, `files.${key}`),
    ),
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
  // A contract names these headers only where they are sent, and a client may pace itself by them.
  const pacing = compareSwitch(!!before.rateLimitHeaders, !!after.rateLimitHeaders, 'http.rateLimitHeaders')
  const [oldId, newId] = [before.requestId, after.requestId]
  const isIdMoved = oldId && newId && oldId.toLowerCase() !== newId.toLowerCase()
  const id = isIdMoved ? [change(true, 'http.requestId', `changed from ${oldId} to ${newId}`)] : []
  return [...caps, ...switches, ...pacing, ...id]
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
