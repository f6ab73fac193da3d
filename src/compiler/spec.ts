import type { ToolListRules } from '../definition/definition.js'
import type { ByPlan, Counted, Holder, Period, RefusalStyle } from '../definition/limits.js'
import type { Scenarios } from '../definition/scenarios.js'
import type { Placement } from '../definition/upstreams.js'
import type { JsonObject } from './json.js'
import type { Subschema } from './json-schema.js'

/** A merged spec, in the shape of spec/lintel.schema.json and with its defaults filled in. */
export interface Spec {
  name: string
  version: string
  instructions?: string
  http: HttpSpec
  auth: AuthSpec
  toolList: ToolListRules
  missingScope: RefusalStyle
  toolTimeout: Duration
  scopes: Record<string, { description: string; implies: string[] }>
  plans: string[]
  limits: Record<string, LimitSpec>
  resources: Record<string, ResourceSpec>
  upstreams: Record<string, UpstreamSpec>
  credits?: CreditsSpec
  files?: FilesSpec
  schemas: Record<string, Subschema>
  tools: Record<string, ToolSpec>
  scenarios: Scenarios
  errors: Record<string, string | ErrorSpec>
  sentences: Record<string, string>
}

export type Duration = string
export type Size = number | string

export interface HttpSpec {
  maxBodyBytes: Size
  maxBatch: number
  maxDepth: number
  accept: 'strict' | 'lenient'
  oauth: boolean
  maxInFlight: number
  bodyTimeout: Duration
  storeTimeout: Duration
  outageRetry: Duration
  rateLimitHeaders: boolean
}

export interface AuthSpec {
  header?: string
  /** Its default is not filled in, since stating it tells that the service has keys of its own. */
  recheck?: Duration
  anonymous?: { scopes: string[]; plan?: string }
}

export interface UpstreamSpec {
  url?: string
  mcp?: string
  headers: Record<string, string>
  query: Record<string, string>
  maxReplyBytes: Size
  retryAfter: Duration
  maxSessions: number
  sessionIdle: Duration
  untrusted?: boolean
}

export type PlacementSpec = Pick<Placement, 'in'> &
  Partial<Pick<Placement, 'name' | 'style' | 'explode' | 'encoding' | 'fileType' | 'value'>>

/** One number, or one for each plan. */
export type Amounts = number | Record<string, number | 'unlimited'>

export interface LimitSpec {
  counts: Counted
  per: Holder
  max: Amounts
  window?: Duration
  algorithm?: 'sliding' | 'fixed' | 'bucket'
  burst?: Amounts
  period?: Period
  kind?: ToolSpec['kind']
  tools?: string[]
  except?: string[]
  refusal?: RefusalStyle
  enforce?: boolean
  upgradeUrl?: string
  remember?: Duration
  retryAfter?: Duration
}

/** A value in a tool's output. */
export interface Place {
  tool: string
  at: string
}

/** An id that a scenario leaves in place. */
export interface KeptId {
  scenario: string
  keep: string
}

export interface ResourceSpec {
  table?: string
  ownedBy?: 'upstream'
  visibility: 'user' | 'owner' | 'members'
  source?: Place | KeptId
  read?: string
  remove?: string
}

export interface CreditsSpec {
  balance?: Place
  replay: Duration
  holdGrace: Duration
  allowance?: AllowanceSpec
  dailyDefault?: number
}

export interface AllowanceSpec {
  amount: ByPlan
  period: Period
}

export interface FilesSpec {
  maxBytes: Size
  quotaBytes: Size
  linkLifetime: Duration
  uploadLifetime: Duration
  errors: string[]
}

export interface ToolSpec {
  title?: string
  description: string
  kind: 'reading' | 'acting'
  destructive: boolean
  openWorld: boolean
  idempotent?: boolean
  fuzz?: boolean
  portable?: boolean
  scopes: string[]
  timeout?: Duration
  paid?: { price?: number; metered?: boolean; exampleCost?: number }
  replay: boolean
  upstream?: string
  request?: string
  send: Record<string, Placement['in'] | PlacementSpec>
  contentType?: string
  replyAs?: string
  input?: Subschema
  output?: Subschema
  extraOutput?: 'fail' | 'drop'
  untrusted?: boolean
  ids: Record<string, string>
  errors: string[]
  example?: JsonObject
}

export interface ErrorSpec {
  sentence: string
  when?: string
}
