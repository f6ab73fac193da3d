import { existsSync, statSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { Ajv2020 } from 'ajv/dist/2020.js'
import { parse } from 'yaml'
import { PERIODS } from '../../definition/limits.js'
import { compileDefinition } from '../compile.js'
import { type Diagnostic, SpecError } from '../diagnostics.js'
import { filterEntries, isObject, type JsonObject, mapValues } from '../json.js'
import { LANGUAGE } from '../language.js'
import { asSchema } from '../schema/walk.js'
import { readSources } from '../source.js'
import type { Contract } from './contract.js'
import { overlayContract } from './overlay.js'

const CONTRACT_PATH = '/.well-known/lintel-contract.json'
const FETCH_TIMEOUT_MS = 15_000

const NAMES = { type: 'array', items: { type: 'string' } }
const BY_PLAN = { type: ['integer', 'object'], additionalProperties: { type: 'integer' } }
const fields = (properties: object = {}, required: string[] = []): object => ({ type: 'object', properties, required })
const entries = (entry: object): object => ({ type: 'object', additionalProperties: entry })
const { duration, size, resource } = LANGUAGE.$defs

/** Only what the comparison depends on. A key that it does not know may be a newer Lintel's. */
const isContract = new Ajv2020({ strict: false, validateSchema: false }).compile<Contract>(
  fields(
    {
      lintel: { const: 1 },
      protocols: NAMES,
      auth: fields({
        header: { type: 'string' },
        recheck: duration,
        anonymous: { ...fields({ scopes: NAMES }), type: ['boolean', 'object'] },
      }),
      plans: NAMES,
      http: fields({ maxBodyBytes: size, requestId: { type: 'string' } }),
      scopes: entries(fields({ implies: NAMES })),
      limits: entries(
        fields(
          {
            max: BY_PLAN,
            burst: BY_PLAN,
            window: duration,
            remember: duration,
            retryAfter: duration,
            tools: NAMES,
            except: NAMES,
          },
          ['max'],
        ),
      ),
      resources: entries(fields({ visibility: { enum: asSchema(resource?.properties?.visibility).enum } })),
      toolList: fields({ pageSize: { type: 'integer' } }),
      upstreams: entries(fields({ maxReplyBytes: size })),
      credits: fields({
        replay: duration,
        allowance: fields({ amount: BY_PLAN, period: { enum: PERIODS } }, ['amount', 'period']),
        dailyDefault: { type: 'integer' },
      }),
      files: fields({ maxBytes: size, quotaBytes: size, linkLifetime: duration, uploadLifetime: duration }),
      tools: entries(
        fields({
          scopes: NAMES,
          errors: NAMES,
          untrusted: NAMES,
          input: fields(),
          output: fields(),
          ids: entries({ type: 'string' }),
          timeout: duration,
          replay: { anyOf: [{ type: 'boolean' }, duration] },
        }),
      ),
    },
    ['lintel', 'name'],
  ),
)

export interface ReadOptions {
  /** With it, a folder may be a project's root. */
  service?: string
  /** Laid over a spec or a contract file. A server publishes the numbers in force already. */
  overlay?: string
}

export const isUrl = (source: string): boolean => /^https?:\/\//i.test(source)

/** The contract of a spec folder, a contract file or a URL. */
export async function readContract(source: string, options: ReadOptions = {}): Promise<Contract> {
  if (isUrl(source)) return checked(await fetchContract(source), source)
  if (!existsSync(source)) throw new Error(`${source} does not exist. Give a spec folder, a contract file or a URL.`)
  if (statSync(source).isDirectory()) return checked(compileFolder(source, options), source)
  const contract = checked(readFile(source), source)
  return options.overlay === undefined ? contract : overlayContract(contract, options.overlay)
}

function checked(data: unknown, source: string): Contract {
  if (isObject(data)) normalise(data)
  if (isContract(data)) return data
  const [problem] = isContract.errors ?? []
  throw new Error(`${source} is not a Lintel contract: ${problem?.instancePath || 'it'} ${problem?.message}.`)
}

/** A contract written by hand may have `x-*` entries, bare names, and plans that it calls unlimited. */
function normalise(contract: JsonObject): void {
  for (const section of ['scopes', 'limits', 'resources', 'upstreams', 'tools']) {
    const written = contract[section]
    if (!isObject(written)) continue
    contract[section] = mapValues(
      filterEntries(written, (_, name) => !name.startsWith('x-')),
      (entry) => entry ?? {},
    )
  }
  for (const limit of Object.values(contract.limits ?? {})) {
    if (!isObject(limit) || !isObject(limit.max)) continue
    limit.max = filterEntries(limit.max, (most) => most !== null && most !== 'unlimited')
  }
}

function readFile(path: string): unknown {
  const problems: Diagnostic[] = []
  const [source] = readSources(path, problems)
  if (problems.length > 0) throw new SpecError(problems)
  if (/\.ya?ml$/i.test(path) && basename(resolve(path, '../..')) === 'spec') {
    throw new Error(`${path} is one file of a spec. Give its folder, ${dirname(path)}.`)
  }
  return source?.data
}

function compileFolder(path: string, { service, overlay }: ReadOptions): unknown {
  const inProject = service === undefined ? path : join(path, 'spec', service)
  return compileDefinition(existsSync(inProject) ? inProject : path, { overlay }).documents.contract
}

/** A server's root or its MCP endpoint, also under a path, stands for the contract that it publishes there. */
async function fetchContract(source: string): Promise<unknown> {
  try {
    const [url, published] = [new URL(source), new URL(source)]
    published.pathname = url.pathname.replace(/(\/mcp)?\/?$/, CONTRACT_PATH)
    if (/(^|\/mcp)\/?$/.test(url.pathname)) return await fetchDocument(published)
    if (/\.(json|ya?ml)$/i.test(url.pathname)) return await fetchDocument(url)
    // Either a contract's own URL, or the path that a server is mounted under.
    const document = await fetchDocument(url).catch(() => undefined)
    return isObject(document) && 'lintel' in document ? document : await fetchDocument(published)
  } catch (error) {
    const { message, cause } = error as Error
    throw new Error(`No contract could be read from ${source}: ${cause instanceof Error ? cause.message : message}`)
  }
}

async function fetchDocument(url: URL): Promise<unknown> {
  const response = await fetch(url, { signal: AbortSignal.timeout(FETCH_TIMEOUT_MS) })
  if (!response.ok) throw new Error(`${url.pathname} answered ${response.status}`)
  return parse(await response.text())
}
