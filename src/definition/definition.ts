import type { BuiltInCode } from './codes.js'
import type { ByPlan, LimitRule, Period, RefusalStyle } from './limits.js'
import type { UpstreamCall, UpstreamRule } from './upstreams.js'

/** Names the shape of generated output. Raise it with any change that output of the last release would not fit. */
export const FORMAT = 4

/** All that the runtime knows of a service. The compiler writes it; every value is resolved. */
export interface Definition {
  format: typeof FORMAT
  /** The spec's folder, which `--service` names. */
  folder: string
  /** Of the parsed spec, so that `serve` can tell stale output without generating it again. */
  specHash: string
  name: string
  version: string
  instructions: string | null
  http: HttpRules
  auth: AuthRules
  toolList: ToolListRules
  missingScope: RefusalStyle
  scopes: Record<string, ScopeRule>
  /** Empty when limits do not vary. An account with no plan, or one that is no longer listed, has the first. */
  plans: readonly string[]
  limits: readonly LimitRule[]
  resources: Record<string, ResourceRule>
  upstreams: Record<string, UpstreamRule>
  /** Null when the spec has neither `credits` nor a paid tool. */
  credits: CreditRules | null
  files: FileRules | null
  tools: Record<string, ToolRule>
  /** Built-in and declared codes. Placeholders that the spec fixes, such as {maxBatch}, are already filled in. */
  sentences: Record<BuiltInCode, string> & Record<string, string>
  numbers: Record<BuiltInCode, CodeNumbers> & Record<string, CodeNumbers>
  /** The pieces that `invalid_arguments` is built from, and other words that belong to no code. */
  phrases: Record<string, string>
  /**
   * The `tools` of a `tools/list` result, with portable schemas. The empty tuple keeps TypeScript from comparing each
   * generated tool with every other, which is most of the time that checking a large service takes.
   */
  listing: readonly ListedTool[] | readonly []
  /** What the server publishes, with the numbers in force. */
  documents: { contract: Contract; openapi: object; limitsPage: string; toolsPage: string }
}

/** Of the contract, the runtime reads each tool's input as it is enforced, and its example. */
export interface Contract {
  [key: string]: unknown
  tools: Record<string, { [key: string]: unknown; input: object; example: object }>
}

/** How a code is refused outside a tool's result. */
export interface CodeNumbers {
  status: number
  /** The JSON-RPC error code: the one that the protocol prescribes, or else the status. */
  rpc: number
}

export interface HttpRules {
  maxBodyBytes: number
  maxBatch: number
  /** Arrays and objects inside one another, the body itself being the first. */
  maxDepth: number
  accept: 'strict' | 'lenient'
  oauth: boolean
  /** Requests that one instance works on at once, shared among accounts; more are refused as `overloaded`. */
  maxInFlight: number
  bodyTimeoutMs: number
  /** How long the store may stay silent before the answer is `unavailable`. */
  storeTimeoutMs: number
  /** The `Retry-After` of a 503, a whole number of seconds. */
  outageRetryMs: number
  rateLimitHeaders: boolean
}

export interface AuthRules {
  /** Carries a key beside `Authorization`. */
  header: string | null
  /** How long an answer of the service's `authenticate` is believed. */
  recheckMs: number
  anonymous: { scopes: readonly string[]; plan: string | null } | null
}

export interface ToolListRules {
  pageSize: number
  show: 'all' | 'allowed'
}

export interface ScopeRule {
  description: string
  /** Every scope that this one stands for, directly or through another. */
  implies: readonly string[]
}

export interface ResourceRule {
  /** Null when an `owns` handler or the upstream answers for it. */
  table: string | null
  ownedBy?: 'upstream'
  visibility: 'user' | 'owner' | 'members'
}

export interface CreditRules {
  /** How long an `idempotencyKey` replays. */
  replayMs: number
  /** How long a hold outlasts its instance's last renewal before it counts as abandoned. */
  holdGraceMs: number
  /** An amount by plan names every plan. */
  allowance?: { amount: ByPlan; period: Period }
  /** The daily limit of a new key that states none. */
  dailyDefault?: number
}

export interface FileRules {
  maxBytes: number
  /** Per account. */
  quotaBytes: number
  linkLifetimeMs: number
  uploadLifetimeMs: number
  /** Declared codes that `checkUpload` may refuse with. */
  errors: readonly string[]
}

export interface ToolRule {
  kind: 'reading' | 'acting'
  scopes: readonly string[]
  paid: boolean
  /** Of a paid tool that has no `cost` function. */
  price?: number
  /** Of a paid tool that is charged what it used. */
  metered?: true
  /** Of a free tool that takes an `idempotencyKey`: how long that replays. Its service may have no `credits`. */
  replayMs?: number
  /** What does the work, in place of a handler. */
  upstream?: UpstreamCall
  /** Fields that the output does not declare are dropped. */
  dropsExtraOutput?: true
  /** Every string of the output is untrusted, declared or not, unless `shape` says otherwise. */
  distrustsOutput?: true
  /** For either of those two: the output's schema as far as they need it. */
  shape?: object
  timeoutMs: number
  /** Pointers into the input; `*` stands for every array item. */
  ids: readonly { pointer: string; resource: string }[]
  errors: readonly string[]
  /** Pointers to the output's `x-untrusted` strings; `*` stands for every array item or property. */
  untrusted: readonly string[]
  /** Only for a recursive output, whose pointers above end at the depth that is listed. The first part is its root. */
  untrustedParts?: readonly UntrustedPart[]
}

export interface UntrustedPart {
  strings: readonly string[]
  /** Where a part, by its index, describes what lies below. */
  below: readonly { pointer: string; part: number }[]
}

export interface ListedTool {
  name: string
  title?: string
  description: string
  inputSchema: object
  outputSchema?: object
  annotations: { readOnlyHint: boolean; destructiveHint: boolean; idempotentHint: boolean; openWorldHint: boolean }
}

/** An AJV standalone function. Input validators go on past the first problem, and fill in defaults. */
export interface Validator {
  (data: unknown): boolean
  errors?: readonly SchemaProblem[] | null
  /** How many problems an input has, of which `errors` may hold only the first. */
  errorCount?: number
}

/** The keyword of the problem that stands for an alternative which the caller's tag rules out. It is never worded. */
export const RULED_OUT = 'ruledOut'

export interface SchemaProblem {
  /** The key of a map, where that is at fault and not the map. */
  propertyName?: string
  keyword: string
  instancePath: string
  schemaPath: string
  params: Record<string, unknown>
}

/** `output` is null for a tool without an output schema, which answers with content blocks alone. */
export type Validators = Record<string, { input: Validator; output: Validator | null }>
