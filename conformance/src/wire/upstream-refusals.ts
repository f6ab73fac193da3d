import type { Contract } from '../config/contract.js'
import type { Reply } from './http.js'
import { hasCode } from './sentences.js'

/** Where the server, or the service behind it, is at fault. Each has what its reader should look into. */
const TROUBLES: Record<string, string> = {
  upstream_misconfigured:
    "the service behind it turns the server away. Check the upstream's address and credential, and the server's log",
  upstream_unreadable:
    "the service behind it answered, and the reply does not fit the tool's output. The server's log says where",
  upstream_unavailable: 'the service behind it is down, failed on this input, or did not answer in time',
}
/** The service's own no, to a call that the server let through. */
const REFUSALS = ['upstream_refused', 'upstream_limited', 'upstream_too_large', 'not_found']

export function upstreamTroubleIn(contract: Contract, reply: Reply): string | undefined {
  const code = Object.keys(TROUBLES).find((code) => hasCode(contract, reply, code))
  return code && `${code}: ${TROUBLES[code]}.`
}

export function upstreamRefusalIn(contract: Contract, reply: Reply): string | undefined {
  return REFUSALS.find((code) => hasCode(contract, reply, code))
}

/** Whether the call got past the server's own limits, whatever became of it then. */
export function reachedUpstream(contract: Contract, reply: Reply): boolean {
  if (Object.keys(contract.upstreams).length === 0) return false
  return (upstreamRefusalIn(contract, reply) ?? upstreamTroubleIn(contract, reply)) !== undefined
}
