import type { ByPlan } from '../../definition/limits.js'
import type { Schema } from '../json-schema.js'
import type { AllowanceSpec, Duration, FilesSpec, LimitSpec, ResourceSpec, Size } from '../spec.js'

/** What `diff` reads of a contract. One that was written by hand may leave anything out. */
export interface Contract {
  name: string
  version?: string
  instructions?: string
  protocols?: string[]
  http?: {
    maxBodyBytes?: Size
    maxBatch?: number
    maxDepth?: number
    accept?: string
    oauth?: boolean
    rateLimitHeaders?: boolean
    requestId?: string
  }
  toolList?: { pageSize?: number; show?: string }
  auth?: {
    uniform?: boolean
    header?: string
    recheck?: Duration
    anonymous?: boolean | { scopes?: string[]; plan?: string }
  }
  missingScope?: string
  plans?: string[]
  scopes?: Record<string, { description?: string; implies?: string[] }>
  limits?: Record<string, ContractLimit>
  resources?: Record<string, ContractResource>
  upstreams?: Record<string, ContractUpstream>
  credits?: {
    idempotency?: boolean
    replay?: Duration
    chargeMeta?: boolean
    allowance?: AllowanceSpec
    dailyDefault?: number
  }
  files?: Partial<Omit<FilesSpec, 'errors'>>
  tools?: Record<string, ContractTool>
  scenarios?: unknown
  errorCodes?: boolean
  jsonText?: boolean
  errors?: Record<string, unknown>
  sentences?: Record<string, unknown>
  phrases?: Record<string, unknown>
}

/** It may count something, or have a `per` or a period, that no spec of this version can. */
export type ContractLimit = Partial<Omit<LimitSpec, 'max' | 'burst'>> & { max: ByPlan; burst?: ByPlan }

export type ContractResource = Partial<ResourceSpec>

export interface ContractUpstream {
  maxReplyBytes?: number
  retryAfter?: Duration
}

export interface ContractTool {
  title?: string
  description?: string
  kind?: string
  destructive?: boolean
  openWorld?: boolean
  idempotent?: boolean
  timeout?: Duration
  scopes?: string[]
  input?: Schema
  output?: Schema
  untrusted?: string[]
  ids?: Record<string, string>
  errors?: string[]
  example?: object
  paid?: { price?: number; metered?: boolean; exampleCost?: number }
  replay?: boolean | Duration
  upstream?: string
  namesCaller?: boolean
  untrustedText?: boolean
  jsonText?: boolean
  extraOutput?: string
}

export interface Change {
  /** Whether an agent that worked before may now fail. */
  breaking: boolean
  /** Where in the contract, as in `tools.get_note.input.noteId`. */
  path: string
  message: string
}
