import type { Contract } from '../config/contract.js'
import { SetupError, Source } from '../config/document.js'
import { emptyContract, parseContract } from '../config/parse-contract.js'
import type { Target } from '../config/target.js'
import { isBare } from '../config/target.js'
import { isObject, type JsonObject, parseJson } from '../json.js'
import { addressesOf } from '../wire/addresses.js'
import { Transport } from '../wire/http.js'

const CONTRACT_PATH = '/.well-known/lintel-contract.json'
/** A server that takes every GET for its event stream may never answer. */
export const SHORT_TIMEOUT = 5000
const UNAVAILABLE = [502, 503, 504]

/** What a server answers where a contract would be. */
export interface Publication {
  address: string
  /** Left out where no answer came. */
  status?: number
  /** Why there is no document. */
  problem?: string
  document?: JsonObject
  text?: string
}

/** Passing trouble does not show that there is no contract. */
export function isInconclusive({ status }: Publication): boolean {
  return status === undefined || status === 429 || status >= 500
}

/** Trouble beside the endpoint ends the search, as the origin's contract may be another service's. */
export async function fetchPublished(
  endpoint: string,
  headers: Target['headers'],
  timeoutMs: number,
  signal?: AbortSignal,
): Promise<Publication> {
  let nearest: Publication | undefined
  for (const address of addressesOf(endpoint, CONTRACT_PATH)) {
    const publication = await fetchFrom(address, headers, timeoutMs, signal)
    if (publication.document || isInconclusive(publication)) return publication
    nearest ??= publication
  }
  return nearest as Publication
}

async function fetchFrom(
  address: string,
  headers: Target['headers'],
  timeoutMs: number,
  signal?: AbortSignal,
): Promise<Publication> {
  const transport = new Transport(timeoutMs)
  const close = (): void => transport.close()
  signal?.addEventListener('abort', close)
  const reply = await transport.send({ method: 'GET', url: address, headers }).catch((error: Error) => error)
  signal?.removeEventListener('abort', close)
  close()
  signal?.throwIfAborted()
  if (reply instanceof Error) return { address, problem: `Cannot reach ${address}: ${reply.message}.` }
  const { status, text } = reply
  if (status !== 200) return { address, status, problem: `${address} answered ${status}.` }
  // Many servers answer every path with their home page, or as their endpoint.
  const document = parseJson(text.replace(/^\ufeff/, ''))
  if (!isObject(document) || !('lintel' in document)) return { address, status, problem: `${address} is no contract.` }
  return { address, status, document, text }
}

/** The text of the contract that the server publishes, if it does. */
export async function publishedSource(target: Target): Promise<Source | undefined> {
  const { url, headers, timeoutMs } = target
  const { address, status, problem, text } = await fetchPublished(
    url,
    headers,
    isBare(target) ? SHORT_TIMEOUT : timeoutMs,
  )
  // A run without its contract would prove far less.
  if (status === undefined && !isBare(target)) throw new SetupError(problem)
  if (UNAVAILABLE.includes(status ?? 0) || (status === 429 && !isBare(target))) {
    throw new SetupError(`${problem} Try again later, or name a contract file.`)
  }
  return text === undefined ? undefined : new Source(address, text)
}

/** The contract that the server publishes, else an empty one. */
export async function loadContract(target: Target): Promise<Contract> {
  const source = await publishedSource(target)
  return source ? parseContract(source, { fetched: true }) : emptyContract()
}
