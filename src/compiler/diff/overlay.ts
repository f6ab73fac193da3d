import { checkByPlan } from '../check/limits/amounts.js'
import { checkMeter } from '../check/limits/meter.js'
import { checkQuantities } from '../check/quantities.js'
import { checkShape } from '../check/shape.js'
import { Report, SpecError } from '../diagnostics.js'
import { filterEntries, isObject, type JsonObject, mapValues, own } from '../json.js'
import { COUNTS } from '../limits/counts.js'
import { burstOf, forEachPlan } from '../limits/plans.js'
import { applyOverlay, type LoadedSpec, locate } from '../load.js'
import type { LimitSpec, Spec } from '../spec.js'
import { bytes, sizeInWords } from '../units.js'
import type { Contract, ContractLimit } from './contract.js'

type Http = NonNullable<Contract['http']>

/** The built-in sentences that state a number of `http`, and how they write it. */
const STATED: Record<string, (http: Http) => unknown> = {
  body_too_large: ({ maxBodyBytes }) => maxBodyBytes && sizeInWords(bytes(maxBodyBytes)),
  batch_too_large: ({ maxBatch }) => maxBatch,
  too_deep: ({ maxDepth }) => maxDepth,
}

/** A contract file as its spec would have it with this overlay. Laid over one that has it already, it changes nothing. */
export function overlayContract(contract: Contract, file: string): Contract {
  const changed = changedSections(contract, file)
  const http = { ...contract.http, ...changed.http }
  const restated = (sentence: unknown, code: string): unknown => {
    const [before, after] = [contract.http ?? {}, http].map((numbers) => own(STATED, code)?.(numbers))
    if (!before || typeof sentence !== 'string') return sentence
    return sentence.replace(new RegExp(`\\b${before}\\b`, 'g'), String(after))
  }
  return {
    ...contract,
    http,
    limits: {
      ...contract.limits,
      ...mapValues(changed.limits, (limit, name) => entryOf(limit, own(contract.limits, name), contract.plans ?? [])),
    },
    sentences: contract.sentences && mapValues(contract.sentences, restated),
  }
}

/** Only what the overlay names is checked as a spec, since a contract may say what a spec cannot. */
function changedSections(contract: Contract, file: string): { http: Http; limits: Spec['limits'] } {
  const { plans = [] } = contract
  const limits = mapValues(contract.limits ?? {}, (limit) => asInSpec(limit, plans))
  const tools = { any: { description: 'A spec needs a tool.', kind: 'reading' } }
  const { data, sources, problems } = overlaidOn({ lintel: 1, name: 'any', plans, tools, limits: { ...limits } }, file)
  const http = structuredClone(data.http ?? {})
  if (isObject(data.limits)) data.limits = filterEntries(data.limits, (limit, name) => limit !== own(limits, name))
  // A contract's plans need not have names that a spec allows.
  delete data.plans

  const report = new Report((path) => locate(sources, path), problems)
  const spec = checkShape(data, report)
  checkQuantities(spec, report)
  for (const [name, limit] of Object.entries(spec.limits)) {
    checkMeter(limit, ['limits', name], report)
    if (limit.max !== undefined) checkByPlan(limit, ['limits', name], plans, report)
  }
  if (report.diagnostics.length > 0) throw new SpecError(report.diagnostics)
  return { http, limits: spec.limits }
}

/** A contract leaves out the plans that a spec calls unlimited. */
function asInSpec(limit: ContractLimit, plans: readonly string[]): object {
  if (typeof limit.max === 'number') return limit
  return { ...limit, max: { ...Object.fromEntries(plans.map((plan) => [plan, 'unlimited'])), ...limit.max } }
}

function overlaidOn(data: JsonObject, file: string): LoadedSpec {
  const loaded: LoadedSpec = { data, sources: [], problems: [] }
  applyOverlay(loaded, file)
  return loaded
}

/** A limit that is new, or newly enforced, gets the values that the compiler would write out. */
function entryOf(limit: LimitSpec, before: ContractLimit | undefined, plans: readonly string[]): ContractLimit {
  return {
    ...((!before || before.enforce === false) && COUNTS[limit.counts].defaults),
    ...limit,
    max: forEachPlan(limit.max, plans),
    burst: limit.burst === undefined ? undefined : burstOf(limit, plans),
  }
}
