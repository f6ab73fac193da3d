// Reads the parts of a contract file that this server takes as data: schemas, sentences and numbers.
import { readFileSync } from 'node:fs'
import { parse } from 'yaml'

export type Json = Record<string, unknown>

export interface Limit {
  counts: 'calls' | 'key-exchanges'
  per: 'key' | 'ip'
  max: number
  window: string
  kind?: string
  remember?: string
}

export interface Tool {
  title: string
  description: string
  kind: 'reading' | 'acting'
  destructive: boolean
  openWorld: boolean
  idempotent: boolean
  scopes: string[]
  input: Json
  output: Json
  untrusted: string[]
}

export interface Contract {
  name: string
  version: string
  instructions: string
  protocols: string[]
  http: { maxBodyBytes: number; maxBatch: number; maxDepth: number; health: string; requestId: string }
  scopes: Record<string, unknown>
  limits: Record<string, Limit>
  tools: Record<string, Tool>
  errors: Record<string, string>
  sentences: Record<string, string>
}

export function isObject(value: unknown): value is Json {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

/** An overlay may change only the numbers of limits, since nothing else of it would take effect here. */
export function loadContract(file: string, overlayFile?: string): Contract {
  const contract: Contract = parse(readFileSync(file, 'utf8'))
  if (overlayFile === undefined) return contract
  const { limits = {}, ...rest }: { limits?: Record<string, Partial<Limit>> } = parse(readFileSync(overlayFile, 'utf8'))
  if (Object.keys(rest).length > 0) throw new Error('This server takes only limits from an overlay.')
  for (const [name, change] of Object.entries(limits)) {
    const limit = contract.limits[name]
    if (!limit) throw new Error(`The contract has no limit named ${name}.`)
    Object.assign(limit, change)
  }
  return contract
}

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 }

export function milliseconds(duration: string): number {
  const [, amount, unit = ''] = /^([\d.]+) ?(\w+)$/.exec(duration) ?? []
  const size = UNIT_MS[unit]
  if (size === undefined) throw new Error(`${duration} is not a duration.`)
  return Number(amount) * size
}
