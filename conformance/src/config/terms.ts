import type { Contract } from './contract.js'
import type { Source } from './document.js'
import { overlaid } from './overlay.js'
import { parseContract } from './parse-contract.js'
import type { ContractSource } from './shipped.js'

/** What a run holds the server to: a contract, with any overlay laid over it. */
export interface Terms extends ContractSource {
  contract: Contract
  overlay?: Source
}

export function termsOf(given: ContractSource, overlay: Source | undefined, options = { fetched: false }): Terms {
  // Alone first, so that an overlay is never blamed for the contract's mistakes, and never hides one.
  const written = parseContract(given.source, options)
  const contract = overlay ? parseContract(overlaid(given.source, overlay), options) : written
  return { ...given, contract, overlay }
}
