import { randomUUID } from 'node:crypto'
import type { Identity } from '../store/identify.js'
import { Credentials } from './admission/credentials.js'
import { answerMessages } from './answers.js'
import { refusalForFailure } from './failure.js'
import { limitLingering, readBody } from './http/body.js'
import type { Incoming } from './http/incoming.js'
import { type Reply, refusalReply, toResponse } from './http/reply.js'
import { type Envelope, openEnvelope, type RequestId, refusedEnvelope } from './protocol/messages.js'
import { outageRefusal, Refusal } from './refusal.js'
import type { RequestReport, Runtime } from './runtime.js'

const PREFLIGHT_HEADERS = {
  // GET is allowed so that a browser client can read the 405.
  'access-control-allow-methods': 'POST, GET, DELETE',
  'access-control-allow-headers':
    'Authorization, Content-Type, MCP-Protocol-Version, Mcp-Method, Mcp-Name, Mcp-Session-Id, Last-Event-ID',
  'access-control-max-age': '600',
}

/** Bodies still arriving, by account. */
const arriving = new Map<string, number>()

/** One request to /mcp, taken through the refusals in their order. */
class Exchange {
  private readonly startedAt = performance.now()
  private identity: Identity | undefined
  private id: RequestId | undefined
  private readonly report: RequestReport = {
    requestId: randomUUID(),
    status: 0,
    ms: 0,
    accountId: undefined,
    keyId: undefined,
    code: undefined,
    calls: [],
  }

  constructor(
    private readonly runtime: Runtime,
    private readonly incoming: Incoming,
  ) {}

  /** A streamed reply goes to `send` while calls are still running. */
  async run(send: (reply: Reply) => void): Promise<void> {
    const { runtime, report } = this
    runtime.inFlight++
    let outcome: Reply | Refusal
    try {
      outcome = await this.answer(send)
    } catch (error) {
      outcome = refusalForFailure(error, runtime, report.requestId)
    }
    runtime.inFlight--
    if (outcome instanceof Refusal) {
      report.code = outcome.code
      outcome = refusalReply(outcome, runtime.definition, this.id)
      limitLingering(this.incoming, runtime.definition.http.bodyTimeoutMs)
    }
    send(outcome)
    this.record(outcome.status)
  }

  private async answer(send: (reply: Reply) => void): Promise<Reply | Refusal> {
    const { runtime, incoming } = this
    const { definition, door, credentials, admission } = runtime

    const foreign = door.checkSource(incoming)
    if (foreign) return foreign
    if (incoming.method === 'OPTIONS') return { status: 204, headers: { ...PREFLIGHT_HEADERS }, body: null }
    const malformed = door.checkForm(incoming)
    if (malformed) return malformed

    const { authorization } = incoming.headers
    if (!authorization) return credentials.challenges.noCredential
    if (runtime.inFlight > definition.http.maxInFlight) return outageRefusal('overloaded', definition)
    const credential = Credentials.from(authorization, admission.countsAddresses ? door.addressOf(incoming) : '')
    const presumed = credentials.recall(credential) ?? (await credentials.lookUp(credential))
    if (presumed instanceof Refusal) return presumed

    const envelope = await this.receive(presumed.account.id)
    if (envelope instanceof Refusal) return envelope
    const admitted = await admission.admit(credential, presumed, envelope)
    // No id is echoed here, so that every dead key gets the same bytes.
    if (admitted instanceof Refusal) return admitted

    const { identity, decision } = admitted
    this.identity = identity
    this.id = envelope.id
    return (
      decision.refusal ?? answerMessages(runtime, { incoming, envelope, identity, decision, report: this.report }, send)
    )
  }

  private async receive(accountId: string): Promise<Envelope | Refusal> {
    const { definition, tools } = this.runtime
    const { http } = definition
    // One account's slow clients must not take the places of everyone else.
    const others = arriving.get(accountId) ?? 0
    if (others > http.maxInFlight / 2) return outageRefusal('overloaded', definition)
    arriving.set(accountId, others + 1)
    const body = await readBody(this.incoming, http.maxBodyBytes, http.bodyTimeoutMs)
    const left = (arriving.get(accountId) as number) - 1
    if (left === 0) arriving.delete(accountId)
    else arriving.set(accountId, left)

    if (body === 'too-slow') return new Refusal('body_timeout', { headers: { connection: 'close' } })
    if (body === 'too-large') return refusedEnvelope(new Refusal('body_too_large'))
    return openEnvelope(body, this.incoming.headers, http, tools)
  }

  private record(status: number): void {
    const { report, identity } = this
    const { activity, log, observers } = this.runtime
    report.status = status
    report.ms = Math.round((performance.now() - this.startedAt) * 10) / 10
    if (identity) {
      report.accountId = identity.account.id
      report.keyId = identity.keyId
      if (report.calls.length === 0) activity.record(identity.keyId, '', report.code ?? null)
      for (const { tool, outcome } of report.calls) activity.record(identity.keyId, tool, outcome)
    }
    log.info(report, 'request')
    for (const observe of observers) observe(report)
  }
}

export function serveMcp(runtime: Runtime, incoming: Incoming): Promise<Response> {
  return new Promise((resolve, reject) => {
    const send = (reply: Reply): void => resolve(toResponse(reply, runtime.door.corsHeaders(incoming)))
    new Exchange(runtime, incoming).run(send).catch(reject)
  })
}
