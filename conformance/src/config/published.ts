import { isObject, parseJson } from '../json.js'
import { Transport } from '../wire/http.js'
import { type Contract, emptyContract, parseContract } from './contract.js'
import { SetupError, Source } from './document.js'
import { readContractSource } from './shipped.js'
import type { Target } from './target.js'

const CONTRACT_PATH = '/.well-known/lintel-contract.json'
/** A server that takes every GET for its event stream may never answer. */
const FIRST_LOOK_TIMEOUT = 5000
const UNAVAILABLE = [502, 503, 504]

/** The target's file, else the contract that the server publishes, else an empty one. */
export async function loadContract(
  { contractFile, url, headers, timeoutMs, isBare }: Target,
  targetFile?: string,
): Promise<Contract> {
  if (contractFile) return parseContract(readContractSource(contractFile, targetFile).source)
  const address = new URL(CONTRACT_PATH, url).href
  const transport = new Transport(isBare ? FIRST_LOOK_TIMEOUT : timeoutMs)
  const reply = await transport.send({ method: 'GET', url: address, headers }).catch((error: Error) => error)
  transport.close()
  // Passing trouble does not show that there is none, and a run without its contract would prove far less.
  if (reply instanceof Error) {
    if (isBare) return emptyContract()
    throw new SetupError(`Cannot reach ${address}: ${reply.message}.`)
  }
  if (UNAVAILABLE.includes(reply.status) || (reply.status === 429 && !isBare)) {
    throw new SetupError(`${address} answered ${reply.status}. Try again later, or name a contract file.`)
  }
  // Many servers answer every path with their home page, or as their endpoint.
  const document = reply.status === 200 ? parseJson(reply.text) : undefined
  if (!isObject(document) || !('lintel' in document)) return emptyContract()
  return parseContract(new Source(address, reply.text), { fetched: true })
}
