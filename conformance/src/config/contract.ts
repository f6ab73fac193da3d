import type { JsonObject } from '../json.js'
import type { Cap, Kind, Limit, NamedLimit, Period, Refusal } from './limit.js'
import type { ScenarioSource, Step } from './scenarios.js'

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

export interface Resource {
  ownedBy?: 'upstream'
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
  untrustedText?: boolean
  jsonText?: boolean
  upstream?: string
  namesCaller?: boolean
  /** True, or for how long. */
  replay?: boolean | string
  ids?: Record<string, string>
  errors?: string[]
  example?: JsonObject
  paid?: { price?: number; exampleCost?: number; metered?: boolean }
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
    rateLimitHeaders?: boolean
    /** The name of the header. */
    requestId?: string
  }
  auth: {
    uniform?: boolean
    header?: string
    /** How late a revocation can be. */
    recheck?: string
    /** With `true`, nothing is known but that a client can connect. */
    anonymous?: boolean | { scopes?: string[]; plan?: string }
  }
  toolList?: { pageSize?: number; show?: 'all' | 'allowed' }
  missingScope?: Refusal | 'rpc-error'
  plans?: string[]
  scopes: Record<string, { implies?: string[] }>
  /** The enforced limits on traffic, calls and new keys, by which the kit paces itself. */
  limits: Limit[]
  /** Those of the same kinds with `enforce: false`. */
  unenforced: Limit[]
  /** The limits on running calls, credits and keys, enforced or not. */
  caps: Cap[]
  resources: Record<string, Resource>
  upstreams: Record<string, { maxReplyBytes?: number; retryAfter?: string }>
  credits?: {
    balance?: Place
    idempotency?: boolean
    replay?: string
    chargeMeta?: boolean
    allowance?: { amount: number | Record<string, number>; period: Period }
    dailyDefault?: number
  }
  tools: Record<string, DeclaredTool>
  scenarios: Record<string, Step[]>
  files?: { maxBytes?: number }
  jsonText?: boolean
  errorCodes?: boolean
  errors: Record<string, string>
  sentences: Record<string, string>
  phrases?: Record<string, string>
  /** What a fetched contract says that this kit does not understand. */
  warnings: string[]
  /** Tools that it names but does not describe, each with the complaint to make if the server does not list it. */
  undescribed: { tool: string; complaint: string }[]
}

export function everyLimitOf({ limits, unenforced, caps }: Contract): NamedLimit[] {
  return [...limits, ...unenforced, ...caps]
}

export function withImplied(contract: Contract, scopes: string[]): Set<string> {
  const held = new Set(scopes)
  for (const scope of held) for (const implied of contract.scopes[scope]?.implies ?? []) held.add(implied)
  return held
}
