import { createHash } from 'node:crypto'
import { type JsonObject, withValue } from '../json.js'
import { readPackaged } from '../package-info.js'
import type { Contract, Resource } from './contract.js'
import { contractMistakes, toolsNamedBy } from './contract-mistakes.js'
import { compileFormat, Source } from './document.js'
import { type DeclaredLimit, isCap, type Limit, limitOf } from './limit.js'
import type { ScenarioSource } from './scenarios.js'
import { bytesOf } from './units.js'

const format = compileFormat(readPackaged('schema/contract.schema.json'))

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
    ...sortedLimits(entriesOf(value.limits)),
    resources: Object.fromEntries(Object.entries(entriesOf<Resource>(value.resources)).map(withMaker)),
    upstreams: entriesOf(value.upstreams),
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

function sortedLimits(declared: Record<string, DeclaredLimit>): Pick<Contract, 'limits' | 'unenforced' | 'caps'> {
  const named = Object.entries(declared).map(([name, limit]) => ({ ...limit, name }))
  const rates = named.filter((limit) => !isCap(limit)).map((limit) => limitOf(limit.name, limit as Limit))
  return {
    limits: rates.filter(({ enforce }) => enforce !== false),
    unenforced: rates.filter(({ enforce }) => enforce === false),
    caps: named.filter(isCap),
  }
}

function withMaker([name, { source, ...resource }]: [string, Resource]): [string, Resource] {
  const isScenario = source !== undefined && 'scenario' in source
  return [name, isScenario ? { ...resource, madeBy: source as unknown as ScenarioSource } : { ...resource, source }]
}

function entriesOf<T>(section: unknown): Record<string, T> {
  const entries = Object.entries(section ?? {}).filter(([name]) => !name.startsWith('x-'))
  return Object.fromEntries(entries.map(([name, entry]) => [name, entry ?? {}]))
}
