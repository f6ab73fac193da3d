import { type Counted, onPlan, PERIODS } from '../../definition/limits.js'
import { own } from '../json.js'
import { COUNTS } from '../limits/counts.js'
import { PER } from '../limits/holders.js'
import { METER_KEYS, meterOf } from '../limits/meters.js'
import { selectedTools } from '../limits/selection.js'
import type { Contract, ContractLimit } from './contract.js'
import { keepsWithin, type Pace } from './pace.js'

/** A limit as it bears on the accounts of one plan. */
interface Budget extends Pace {
  limit: ContractLimit
  /** Of the old contract's tools, those that count. No existing agent calls a new one. Undefined if it selects none. */
  tools: string[] | undefined
}

/** The other things whose limits hold this one back too. `batch` is for those of which one can be a whole batch. */
const HELD_BY: Record<Counted, Partial<Record<Counted, 'one' | 'batch'>>> = {
  requests: { messages: 'one' },
  messages: { requests: 'batch' },
  calls: { messages: 'one', requests: 'batch' },
  'key-exchanges': {},
  running: {},
  credits: {},
  keys: {},
}

/** Whether the limit could refuse something that the old contract's enforced limits admitted, on any plan. */
export function tightens(limit: ContractLimit, before: Contract, after: Contract): boolean {
  // Undefined stands for an account without a plan.
  return [undefined, ...(before.plans ?? [])].some((plan) => {
    const older = Object.values(before.limits ?? {}).flatMap((old) => budgetOf(old, before, plan, before) ?? [])
    const newer = budgetOf(limit, after, plan, before)
    if (!newer) return false
    const closed = older.filter(({ max }) => max === 0)
    if (closed.some((old) => closesAllOf(old, newer))) return false
    const tools = newer.tools?.filter((tool) => !closed.some((old) => old.tools?.includes(tool)))
    if (tools?.length === 0) return false
    const maxBatch = before.http?.maxBatch ?? Infinity
    return newer.max === 0 || !older.some((old) => old.max > 0 && holdsBack(old, { ...newer, tools }, maxBatch))
  })
}

/** Undefined where the limit refuses nothing. */
function budgetOf(
  limit: ContractLimit,
  contract: Contract,
  plan: string | undefined,
  old: Contract,
): Budget | undefined {
  const inForce = planInForce(plan, contract.plans ?? Object.keys(limit.max))
  const max = onPlan(limit.max, inForce)
  if (max === undefined || limit.enforce === false) return undefined
  const meter = meterOf(limit)
  const burst = meter.kind === 'bucket' ? onPlan(limit.burst ?? max, inForce) : undefined
  const oldTools = Object.keys(old.tools ?? {})
  // A contract that lists no tools may have any.
  const selects = own(COUNTS, limit.counts ?? '')?.selects && oldTools.length > 0
  const known = Object.fromEntries(oldTools.map((name) => [name, own(contract.tools, name) ?? {}]))
  return { limit, meter, max, capacity: burst ?? max, tools: selects ? selectedTools(limit, known) : undefined }
}

/** An account whose plan is gone has the first. */
export const planInForce = (plan: string | undefined, plans: readonly string[]): string | null =>
  plans.find((one) => one === plan) ?? plans[0] ?? null

/** For a limit of 0. One on tools closes those tools, whatever it counts. */
function closesAllOf({ limit, tools }: Budget, newer: Budget): boolean {
  if (tools) return false
  const isOnTraffic = limit.counts === 'requests' || limit.counts === 'messages'
  const needsNoRequest = newer.limit.counts === 'keys' || newer.limit.counts === 'key-exchanges'
  return limit.counts === newer.limit.counts || (isOnTraffic && !needsNoRequest)
}

function holdsBack(older: Budget, newer: Budget, maxBatch: number): boolean {
  const [from, to] = [older.limit, newer.limit]
  const share = from.counts === to.counts ? 'one' : own(own(HELD_BY, to.counts ?? ''), from.counts ?? '')
  const isSharedAsWidely = [to.per, ...(own(PER, to.per ?? 'key')?.partOf ?? [])].includes(from.per)
  const countsItsTools = !older.tools || (newer.tools ?? []).every((tool) => older.tools?.includes(tool))
  if (!share || !isSharedAsWidely || !countsItsTools) return false
  const weight = share === 'batch' ? maxBatch : 1
  if ([from, to].every(isReadable)) return keepsWithin(older, newer, weight)
  return METER_KEYS.every((key) => from[key] === to[key]) && older.max * weight <= newer.max
}

/** A later version's period or algorithm can be compared only with itself. */
const isReadable = ({ period = 'day', algorithm = 'sliding' }: ContractLimit): boolean =>
  PERIODS.includes(period) && ['sliding', 'fixed', 'bucket'].includes(algorithm)
