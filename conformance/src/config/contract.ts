import type { JsonObject } from '../json.js'
import type { ScenarioSource, Step } from './scenarios.js'
import { millisecondsOf } from './units.js'

export type Refusal = 'http' | 'tool-error'
export type Kind = 'reading' | 'acting'

export interface Place {
  tool: string
  at: string
}

/** Where a tool gives an id: at a pointer, in a text, or with neither wherever the kit finds it. */
export interface IdSource {
  tool: string
  at?: string
  match?: string
}

export interface DeclaredLimit {
  counts: 'requests' | 'messages' | 'calls' | 'key-exchanges'
  per: 'key' | 'user' | 'account' | 'ip'
  max: number | Record<string, number | 'unlimited' | null>
  window?: string
  period?: 'day' | 'month'
  kind?: Kind
  tools?: string[]
  except?: string[]
  refusal?: Refusal
  remember?: string
  algorithm?: 'sliding' | 'fixed' | 'bucket'
}

export interface Limit extends DeclaredLimit {
  name: string
  windowMs: number
  /** It outlasts a run, so the kit never waits for it. */
  isQuota: boolean
  /** No contract has it. The server's RateLimit-Policy header does, which promises less. */
  isAdvertised?: boolean
}

export interface Resource {
  visibility?: 'user' | 'owner' | 'members'
  source?: IdSource
  /** A `source` that names a scenario. */
  madeBy?: ScenarioSource
  read?: string
  remove?: string
}

export interface DeclaredTool {
  kind?: Kind
  description?: unknown
  destructive?: boolean
  idempotent?: boolean
  openWorld?: boolean
  fuzz?: boolean
  scopes?: string[]
  input?: JsonObject
  output?: JsonObject
  untrusted?: string[]
  ids?: Record<string, string>
  errors?: string[]
  example?: JsonObject
  paid?: { exampleCost?: number }
}

export interface Contract {
  /** Where it was read. With none, the server promises nothing, and all that is here is the kit's own finding. */
  origin?: { source: string; sha256: string; document: unknown }
  name: string
  version?: unknown
  instructions?: string
  protocols?: string[]
  http: {
    maxBodyBytes?: number
    maxBatch?: number
    maxDepth?: number
    accept?: 'strict' | 'lenient'
    health?: string
    postOnly?: boolean
    rejectsForeignOrigin?: boolean
    oauth?: boolean
  }
  auth: { uniform?: boolean; anonymous?: boolean }
  missingScope?: Refusal | 'rpc-error'
  plans?: string[]
  scopes: Record<string, { implies?: string[] }>
  limits: Limit[]
  resources: Record<string, Resource>
  credits?: { balance?: Place; idempotency?: boolean; replay?: string }
  tools: Record<string, DeclaredTool>
  scenarios: Record<string, Step[]>
  files?: { maxBytes?: number }
  jsonText?: boolean
  errorCodes?: boolean
  errors: Record<string, string>
  sentences: Record<string, string>
  /** What a fetched contract says that this kit does not understand. */
  warnings: string[]
  /** Tools that it names but does not describe, each with the complaint to make if the server does not list it. */
  undescribed: { tool: string; complaint: string }[]
}

const LONGEST_WAIT = millisecondsOf('5m')
const PERIODS = { day: '1d', month: '31d' }

export function limitOf(name: string, limit: DeclaredLimit): Limit {
  const windowMs = millisecondsOf(limit.period ? PERIODS[limit.period] : (limit.window ?? ''))
  return { ...limit, name, windowMs, isQuota: windowMs > LONGEST_WAIT }
}

/** Infinity where the plan is not limited. While the plan is unknown, the smallest that any plan has. */
export function maxFor({ max }: Limit, plan: string | undefined): number {
  if (typeof max === 'number') return max
  const values = plan === undefined ? Object.values(max).filter(Boolean) : [max[plan]]
  return Math.min(...values.filter((value) => typeof value === 'number'))
}

/** Whether it counts every request, and not only some calls or keys. */
export function countsTraffic({ counts }: Limit): boolean {
  return counts === 'requests' || counts === 'messages'
}

export function selects(limit: Limit, tool: { name: string; kind: Kind }): boolean {
  if (limit.counts !== 'calls' || limit.except?.includes(tool.name)) return false
  return (limit.tools?.includes(tool.name) ?? true) && (limit.kind ?? tool.kind) === tool.kind
}

export function withImplied(contract: Contract, scopes: string[]): Set<string> {
  const held = new Set(scopes)
  for (const scope of held) for (const implied of contract.scopes[scope]?.implies ?? []) held.add(implied)
  return held
}
