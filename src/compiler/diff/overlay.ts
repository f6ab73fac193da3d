import { checkQuantities } from '../check/quantities.js'
import { checkShape } from '../check/shape.js'
import { Report, SpecError } from '../diagnostics.js'
import { filterEntries, isObject, type JsonObject, mapValues, own } from '../json.js'
import { COUNTS } from '../limits/counts.js'
import { METER_KEYS, metersOf } from '../limits/meters.js'
import { withoutUnlimited } from '../limits/resolve.js'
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
      ...mapValues(changed.limits, (limit, name) => entryOf(limit, own(contract.limits, name))),
    },
    sentences: contract.sentences && mapValues(contract.sentences, restated),
  }
}

/** Only what the overlay names is checked as a spec, since a contract may say what a spec cannot. */
function changedSections(contract: Contract, file: string): { http: Http; limits: Spec['limits'] } {
  const limits = mapValues(contract.limits ?? {}, (limit) =>
    filterEntries(limit as JsonObject, (_, key) => key !== 'algorithm'),
  )
  const tools = { any: { description: 'A spec needs a tool.', kind: 'reading' } }
  const { data, sources, problems } = overlaidOn({ lintel: 1, name: 'any', tools, limits: { ...limits } }, file)
  const http = structuredClone(data.http ?? {})
  if (isObject(data.limits)) data.limits = filterEntries(data.limits, (limit, name) => limit !== own(limits, name))

  const report = new Report((path) => locate(sources, path), problems)
  const spec = checkShape(data, report)
  checkQuantities(spec, report)
  for (const [name, limit] of Object.entries(spec.limits)) {
    const isExplained = METER_KEYS.some((key) => report.isDiscarded(['limits', name, key]))
    if (metersOf(limit).length !== 1 && !isExplained)
      report.add('conflict', ['limits', name], 'needs either a window or a period.')
    const plans = Object.fromEntries((contract.plans ?? []).map((plan) => [plan, true]))
    for (const plan of isObject(limit.max) ? Object.keys(limit.max) : [])
      report.expectDeclared(['limits', name, 'max', plan], plan, 'plans', plans)
  }
  if (report.diagnostics.length > 0) throw new SpecError(report.diagnostics)
  return { http, limits: spec.limits }
}

function overlaidOn(data: JsonObject, file: string): LoadedSpec {
  const loaded: LoadedSpec = { data, sources: [], problems: [] }
  applyOverlay(loaded, file)
  return loaded
}

/** A new limit gets the values that the compiler would write out. */
function entryOf(limit: LimitSpec, before: ContractLimit | undefined): ContractLimit {
  return { ...(before ? {} : COUNTS[limit.counts].defaults), ...limit, max: withoutUnlimited(limit.max) }
}
