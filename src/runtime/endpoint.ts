import { randomUUID } from 'node:crypto'
import type { Identity } from '../store/identify.js'
import type { Decision } from './admission/plan.js'
import { answerMessages } from './answers.js'
import { type Credential, Credentials } from './auth/credentials.js'
import { refusalForFailure } from './failure.js'
import type { Place } from './fairness/places.js'
import { weightOfJson } from './fairness/weights.js'
import { discardBody, readBody } from './http/body.js'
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

/** Past this many, an account is refused without waiting for its turn. */
const MOST_WAITING_TURNS = 8192
/** A body up to this size costs little time or memory, whatever it holds. */
const PARSED_AT_ONCE_BYTES = 1024

/** One request to /mcp, taken through the refusals in their order. */
class Exchange {
  private readonly startedAt = performance.now()
  private identity: Identity | undefined
  private decision: Decision | undefined
  private id: RequestId | undefined
  private place: Place | undefined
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
    let outcome: Reply | Refusal
    try {
      outcome = await this.answer(send)
    } catch (error) {
      outcome = refusalForFailure(error, runtime, report.requestId)
    }
    if (outcome instanceof Refusal) {
      report.code = outcome.code
      outcome = refusalReply(outcome, runtime.definition, this.id)
      runtime.credentials.challenges.readdress(outcome.headers, this.incoming.headers.host)
      discardBody(this.incoming, runtime.definition.http.bodyTimeoutMs)
    }
    if (typeof outcome.body === 'string') this.place?.hold('replies', outcome.body.length)
    this.place?.leave(this.incoming.response)
    send(outcome)
    this.record(outcome.status)
  }

  private async answer(send: (reply: Reply) => void): Promise<Reply | Refusal> {
    const { runtime, incoming } = this
    const { door, credentials, admission, places, turns } = runtime

    const foreign = door.checkSource(incoming)
    if (foreign) return foreign
    if (incoming.method === 'OPTIONS') return { status: 204, headers: { ...PREFLIGHT_HEADERS }, body: null }

    // Clients find the sign-in by a request without a key, and take little care over its form.
    const { authorization } = incoming.headers
    const { noCredential } = credentials.challenges
    if (incoming.method !== 'POST') {
      const challenge = authorization ? {} : noCredential.details.headers
      return new Refusal('method_not_allowed', { headers: { allow: 'POST', ...challenge } })
    }
    if (!authorization) return noCredential
    const malformed = door.checkForm(incoming)
    if (malformed) return malformed

    const address = admission.countsAddresses ? runtime.countedAddressOf(incoming) : ''
    const credential = Credentials.from(authorization, address)
    const presumed = credentials.recall(credential) ?? (await this.lookUp(credential))
    if (presumed instanceof Refusal) return presumed

    const account = presumed.account.id
    const place = places.enter(account)
    this.place = place
    if (!place) return this.turnAway(account)

    const envelope = await this.receive(place)
    if (envelope instanceof Refusal) return envelope
    const admitted = await admission.admit(credential, presumed, envelope)
    // No id is echoed here, so that every dead key gets the same bytes.
    if (admitted instanceof Refusal) return admitted

    const { identity, decision } = admitted
    this.identity = identity
    this.decision = decision
    this.id = envelope.id
    await turns.take(account)
    if (decision.refusal) return decision.refusal
    if (!place.hasRoomFor('replies')) return this.overloaded()
    const { report } = this
    return answerMessages(runtime, { incoming, envelope, credential, identity, decision, place, report }, send)
  }

  private overloaded(): Refusal {
    return outageRefusal('overloaded', this.runtime.definition)
  }

  /** Refusals wait their turn too, so that a flood of them cannot take the event loop. */
  private async turnAway(account: string): Promise<Refusal> {
    const { turns, definition } = this.runtime
    discardBody(this.incoming, definition.http.bodyTimeoutMs)
    const bytes = Number(this.incoming.headers['content-length'] ?? 0)
    if (turns.waitingOf(account) < MOST_WAITING_TURNS) await turns.take(account, bytes)
    return this.overloaded()
  }

  /** Until its account is known, a token has a share of the places to itself. */
  private async lookUp(credential: Credential): Promise<Identity | Refusal> {
    const place = this.runtime.places.enter(credential.tokenHash)
    return place ? this.runtime.credentials.lookUp(credential).finally(() => place.leave()) : this.overloaded()
  }

  private async receive(place: Place): Promise<Envelope | Refusal> {
    const { definition, tools, turns } = this.runtime
    const { http } = definition
    const body = await readBody(this.incoming, http.maxBodyBytes, http.bodyTimeoutMs, (size) =>
      place.tryToHold('bodies', size),
    )
    if (body === 'no-room') {
      place.hold('bodies', 0)
      return this.turnAway(place.owner)
    }
    if (body === 'too-slow') return new Refusal('body_timeout', { headers: { connection: 'close' } })
    if (body === 'too-large') return refusedEnvelope(new Refusal('body_too_large'))

    if (body.length > PARSED_AT_ONCE_BYTES) {
      await turns.take(place.owner, body.length)
      if (!place.tryToHold('bodies', weightOfJson(body))) return this.overloaded()
    }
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
      if (report.calls.length === 0) {
        const refused = report.code === undefined ? undefined : this.decision?.toolsRefused()
        for (const tool of refused?.length ? refused : ['']) activity.record(identity.keyId, tool, report.code ?? null)
      }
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
