import { createHash } from 'node:crypto'
import { type JsonObject, withValue } from '../json.js'
import { readPackaged } from '../package-info.js'
import { contractMistakes, toolsNamedBy } from './contract-mistakes.js'
import { compileFormat, Source } from './document.js'
import type { ScenarioSource, Step } from './scenarios.js'
import { bytesOf, millisecondsOf } from './units.js'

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

const format = compileFormat(readPackaged('schema/contract.schema.json'))
const LONGEST_WAIT = millisecondsOf('5m')
const PERIODS = { day: '1d', month: '31d' }

export function parseContract(source: Source, { fetched = false } = {}): Contract {
  const mistakes = source.mistakesBy(format)
  const novelties = mistakes.filter(({ unknown }) => fetched && unknown)
  source.assertNone(mistakes.filter((mistake) => !novelties.includes(mistake)))

  // A new key may change what a whole limit or scenario means. Elsewhere it is a rule of its own.
  const rules = novelties.map(({ path }) => (path[0] === 'limits' || path[0] === 'scenarios' ? path.slice(0, 2) : path))
  const value = rules.reduce((rest, path) => withValue(rest, path, undefined), source.value as JsonObject)
  const http = (value.http ?? {}) as Contract['http']
  const contract: Contract = {
    ...(value as unknown as Contract),
    origin: {
      source: source.name,
      sha256: createHash('sha256').update(source.text).digest('hex'),
      document: source.value,
    },
    auth: value.auth ?? {},
    http: { ...http, maxBodyBytes: http.maxBodyBytes && bytesOf(http.maxBodyBytes) },
    scopes: entriesOf(value.scopes),
    limits: Object.entries(entriesOf<DeclaredLimit>(value.limits)).map(([name, limit]) => limitOf(name, limit)),
    resources: Object.fromEntries(Object.entries(entriesOf<Resource>(value.resources)).map(withMaker)),
    tools: entriesOf(value.tools),
    scenarios: entriesOf(value.scenarios),
    errors: entriesOf(value.errors),
    sentences: entriesOf(value.sentences),
    warnings: novelties.map(({ path }) => `This kit does not know the contract's ${path.join('.')}: rule skipped.`),
    undescribed: [],
  }
  source.assertNone([...contractMistakes(contract)])
  for (const [path, tool] of toolsNamedBy(contract)) {
    if (Object.hasOwn(contract.tools, tool)) continue
    const message = `names ${tool}, which is neither under tools nor in the server's list.`
    contract.undescribed.push({ tool, complaint: source.describe({ path, message }) })
  }
  return contract
}

/** What the kit holds a server to that has no contract: the MCP specification alone. */
export function emptyContract(): Contract {
  const empty = parseContract(new Source('', 'lintel: 1\nname: An MCP server\nauth: { uniform: false }'))
  return { ...empty, origin: undefined }
}

export function limitOf(name: string, limit: DeclaredLimit): Limit {
  const windowMs = millisecondsOf(limit.period ? PERIODS[limit.period] : (limit.window ?? ''))
  return { ...limit, name, windowMs, isQuota: windowMs > LONGEST_WAIT }
}

function withMaker([name, { source, ...resource }]: [string, Resource]): [string, Resource] {
  const isScenario = source !== undefined && 'scenario' in source
  return [name, isScenario ? { ...resource, madeBy: source as unknown as ScenarioSource } : { ...resource, source }]
}

function entriesOf<T>(section: unknown): Record<string, T> {
  const entries = Object.entries(section ?? {}).filter(([name]) => !name.startsWith('x-'))
  return Object.fromEntries(entries.map(([name, entry]) => [name, entry ?? {}]))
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
