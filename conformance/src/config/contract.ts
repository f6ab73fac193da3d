import type { JsonObject } from '../json.js'
import type { Kind, Limit, Refusal } from './limit.js'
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
  paid?: { price?: number; exampleCost?: number }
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
  limits: Limit[]
  resources: Record<string, Resource>
  upstreams: Record<string, { maxReplyBytes?: number; retryAfter?: string }>
  credits?: { balance?: Place; idempotency?: boolean; replay?: string }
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

export function withImplied(contract: Contract, scopes: string[]): Set<string> {
  const held = new Set(scopes)
  for (const scope of held) for (const implied of contract.scopes[scope]?.implies ?? []) held.add(implied)
  return held
}
