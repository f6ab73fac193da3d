import { isObject, type Path, placesOf, valueAt } from '../json.js'
import { type Contract, everyLimitOf } from './contract.js'
import type { Mistake } from './document.js'
import { COUNTINGS, countsNewKeys, type DeclaredLimit, spanOf } from './limit.js'
import { scenarioMistakes, scenarioSourceMistakes } from './scenarios.js'

/** What the contract's JSON Schema cannot see. */
export function* contractMistakes(contract: Contract): Generator<Mistake> {
  yield* limitMistakes(contract)
  yield* sourceMistakes(contract)
  yield* referenceMistakes(contract)
  for (const [name, steps] of Object.entries(contract.scenarios)) yield* scenarioMistakes(name, steps)
}

function* limitMistakes(contract: Contract): Generator<Mistake> {
  const { plans, http } = contract
  if (Number.isNaN(http.maxBodyBytes)) {
    yield { path: ['http', 'maxBodyBytes'], message: 'is ambiguous. Write KiB for 1024 bytes, or kB for 1000.' }
  }
  for (const limit of everyLimitOf(contract)) {
    const path = ['limits', limit.name]
    yield* spanMistakes(limit, path)
    if (!COUNTINGS[limit.counts].selectsTools && (limit.kind || limit.tools || limit.except)) {
      yield { path, message: 'selects tools, so it must have counts: calls, running or credits.' }
    }
    if (countsNewKeys(limit) && limit.per !== 'ip') {
      yield { path: [...path, 'per'], message: 'must be ip: a dead key has no account.' }
    }
    for (const key of ['max', 'burst'] as const) {
      for (const plan of isObject(limit[key]) ? Object.keys(limit[key]) : []) {
        if (plans && !plans.includes(plan)) yield { path: [...path, key, plan], message: 'is not one of plans.' }
      }
    }
  }
}

function* spanMistakes(limit: DeclaredLimit, path: Path): Generator<Mistake> {
  const { counts, window, period, algorithm, burst } = limit
  if (!COUNTINGS[counts].hasSpan) {
    if (window || period) yield { path, message: `counts ${counts} at one time, so it takes no window or period.` }
  } else if (!window === !period) yield { path, message: 'needs either a window or a period.' }
  else if (!(spanOf(limit) > 0)) yield { path: [...path, 'window'], message: 'must be a duration, such as 60s.' }
  if (burst !== undefined && (algorithm !== 'bucket' || !window)) {
    yield { path: [...path, 'burst'], message: 'needs a window with algorithm: bucket.' }
  }
}

function* sourceMistakes({ resources, origin }: Contract): Generator<Mistake> {
  for (const [name, { source, madeBy }] of Object.entries(resources)) {
    const steps = madeBy && valueAt(origin?.document, ['scenarios', madeBy.scenario])
    if (madeBy) yield* scenarioSourceMistakes(['resources', name, 'source'], madeBy, steps)
    if (source?.match === undefined) continue
    const path = ['resources', name, 'source', 'match']
    if (source.at) yield { path, message: 'cannot stand beside at. Remove one of the two.' }
    try {
      // The empty alternative matches, and shows how many groups there are.
      const groups = (new RegExp(`${new RegExp(source.match).source}|`).exec('')?.length ?? 1) - 1
      if (groups === 0) yield { path, message: 'needs a group in parentheses, around the id.' }
    } catch (error) {
      yield { path, message: `is not a pattern. ${(error as Error).message}.` }
    }
  }
}

function* referenceMistakes(contract: Contract): Generator<Mistake> {
  function* refer(path: Path, name: string, section: 'scopes' | 'resources' | 'upstreams'): Generator<Mistake> {
    if (valueAt(contract[section], [name])) return
    yield { path, message: `names ${name}, which is not under ${section}.` }
  }
  const hasScopes = Object.keys(contract.scopes).length > 0
  const { scopes: open = [], plan } = typeof contract.auth.anonymous === 'object' ? contract.auth.anonymous : {}
  for (const scope of hasScopes ? open : []) yield* refer(['auth', 'anonymous', 'scopes'], scope, 'scopes')
  if (plan && contract.plans && !contract.plans.includes(plan)) {
    yield { path: ['auth', 'anonymous', 'plan'], message: 'is not one of plans.' }
  }
  for (const [name, { implies = [] }] of Object.entries(contract.scopes)) {
    for (const scope of implies) yield* refer(['scopes', name, 'implies'], scope, 'scopes')
  }
  for (const [name, { scopes = [], ids = {}, example, upstream }] of Object.entries(contract.tools)) {
    if (upstream) yield* refer(['tools', name, 'upstream'], upstream, 'upstreams')
    for (const scope of hasScopes ? scopes : []) yield* refer(['tools', name, 'scopes'], scope, 'scopes')
    for (const [pointer, resource] of Object.entries(ids)) {
      yield* refer(['tools', name, 'ids', pointer], resource, 'resources')
      if (example && placesOf(example, pointer).length === 0) {
        yield { path: ['tools', name, 'example'], message: `has nothing at ${pointer}, which ids names.` }
      }
    }
  }
}

export function* toolsNamedBy(contract: Contract): Generator<[Path, string]> {
  const { resources, credits, scenarios } = contract
  for (const limit of everyLimitOf(contract)) {
    for (const key of ['tools', 'except'] as const) {
      for (const tool of limit[key] ?? []) yield [['limits', limit.name, key], tool]
    }
  }
  for (const [name, { source, read, remove }] of Object.entries(resources)) {
    for (const [key, tool] of Object.entries({ source: source?.tool, read, remove })) {
      if (tool) yield [['resources', name, key], tool]
    }
  }
  for (const [name, steps] of Object.entries(scenarios)) {
    for (const [index, { call }] of steps.entries()) if (call) yield [['scenarios', name, index, 'call'], call]
  }
  if (credits?.balance) yield [['credits', 'balance'], credits.balance.tool]
}
