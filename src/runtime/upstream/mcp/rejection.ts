import type { IncomingHttpHeaders } from 'node:http'
import { type Failure, type Trip, UpstreamFailure } from '../answer.js'
import { type Incoming, readAll } from '../transport.js'
import { errorIn, INVALID_PARAMS, MISSING_CAPABILITY, parsed, type RpcError } from './messages.js'

/** Internal error, and what the SDKs' gateways say of a closed connection and a timeout. */
const FAILED_MIDWAY = [-32603, -32000, -32001]
/** The request itself was not understood: its JSON, shape, method, headers or revision. */
const NOT_UNDERSTOOD = [-32700, -32600, -32601, -32020, -32022]
/** These mean the same at an MCP endpoint as at any other. A 404 there is no missing item. */
const hasUsualMeaning = (status: number): boolean => [401, 403, 408, 429].includes(status) || status >= 500

export const unanswered = (reason: string): UpstreamFailure => new UpstreamFailure({ kind: 'unreachable', reason })

/** An answer that is no result: an HTTP status, a JSON-RPC error, or both. */
export class Rejection {
  constructor(
    readonly error: RpcError | undefined,
    readonly status = 200,
    private readonly headers: IncomingHttpHeaders = {},
    private readonly text = '',
  ) {}

  static async of(reply: Incoming): Promise<Rejection> {
    const text = await readAll(reply).then(String, () => '')
    return new Rejection(errorIn(parsed(text)), reply.status, reply.headers, text)
  }

  /** How a server turns away a session or a revision that it does not know. */
  get isAtTheDoor(): boolean {
    return (this.status === 400 || this.status === 404) && !this.isAboutTheCall
  }

  saysTheSameAs(other: Rejection): boolean {
    return this.status === other.status && this.words === other.words
  }

  private get words(): string {
    return this.error?.message ?? this.text
  }

  private get isAboutTheCall(): boolean {
    return this.error?.code === INVALID_PARAMS || this.error?.code === MISSING_CAPABILITY
  }

  /** For a request of Lintel's own, of which no agent's argument can be the cause. */
  failureOf(method: string): UpstreamFailure {
    const code = this.error ? ` and the error ${this.error.code}` : ''
    const reason = `It answers ${method} with ${this.status}${code}. Check that its address is a Streamable HTTP endpoint.`
    return new UpstreamFailure(this.asOutage() ?? { kind: 'misconfigured', reason })
  }

  failureOfCall(trip: Trip): UpstreamFailure {
    const outage = this.asOutage()
    if (outage) return new UpstreamFailure(outage)
    if (trip.effect === 'unknown') trip.effect = 'none'
    const { error, status, headers, words } = this
    if (this.isAboutTheCall) return new UpstreamFailure({ kind: 'refused', message: words })
    if (status === 404 || status === 410 || NOT_UNDERSTOOD.includes(error?.code ?? 0))
      return this.failureOf('tools/call')
    return new UpstreamFailure(
      error ? { kind: 'refused', message: words } : { kind: 'status', status, headers, text: words },
    )
  }

  private asOutage(): Failure | undefined {
    const { error, status, headers } = this
    if (hasUsualMeaning(status)) return { kind: 'status', status, headers, text: this.words }
    const hasFailed = error && (status === 200 ? FAILED_MIDWAY.includes(error.code) : error.code === FAILED_MIDWAY[0])
    return hasFailed ? { kind: 'unreachable', reason: `It answered with the error ${error.code}.` } : undefined
  }
}
