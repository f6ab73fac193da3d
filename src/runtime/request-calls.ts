import type { JsonObject } from '../definition/json.js'
import { MODERN_REVISION } from '../definition/revisions.js'
import type { Identity } from '../store/identify.js'
import type { Decision } from './admission/plan.js'
import type { Credential } from './auth/credentials.js'
import { callTool } from './calls/call.js'
import type { ProgressReporter } from './calls/execution.js'
import type { ToolResult } from './calls/result.js'
import { refusalForFailure } from './failure.js'
import type { Place } from './fairness/places.js'
import { weightOfResult } from './fairness/weights.js'
import type { EventStream } from './http/event-stream.js'
import type { Incoming } from './http/incoming.js'
import { metaOf } from './protocol/eras.js'
import type { Envelope, Message } from './protocol/messages.js'
import { outageRefusal, Refusal } from './refusal.js'
import type { RequestReport, Runtime } from './runtime.js'
import type { Tool } from './tools.js'

/** An instance that is stopping starts calls for this long, which lets a quick batch finish. */
export const LAST_START_MS = 1000
/** After one of these, no further call of a batch starts. */
export const ENDS_THE_BATCH = ['unavailable', 'overloaded', 'unauthorized']

export interface AdmittedRequest {
  incoming: Incoming
  envelope: Envelope
  credential: Credential
  identity: Identity
  decision: Decision
  place: Place
  report: RequestReport
}

export function progressTokenOf(message: Message): string | number | undefined {
  const token = metaOf(message).progressToken
  // A number too large to echo as it was sent gets no progress.
  const canEcho = typeof token === 'string' || (typeof token === 'number' && Number.isFinite(token))
  return message.tool && canEcho ? token : undefined
}

function reporterFor(message: Message, stream: EventStream | undefined): ProgressReporter | undefined {
  const progressToken = progressTokenOf(message)
  if (!stream || progressToken === undefined) return undefined
  return (params) =>
    stream.notify({ jsonrpc: '2.0', method: 'notifications/progress', params: { progressToken, ...params } })
}

/** The calls of one request, which run one after another. */
export class RequestCalls {
  private hasStarted = false
  private resultBytes = 0
  private ending: Refusal | undefined

  constructor(
    private readonly runtime: Runtime,
    private readonly request: AdmittedRequest,
    private readonly stream: EventStream | undefined,
  ) {}

  async run(message: Message): Promise<ToolResult | Refusal> {
    const { runtime, request } = this
    if (this.hasStarted) this.ending ??= await this.checkAgain()
    if (performance.now() > (runtime.stoppingSince ?? Number.POSITIVE_INFINITY) + LAST_START_MS) {
      this.ending ??= this.overloaded()
    }
    if (this.ending) return this.ending

    this.hasStarted = true
    const { incoming, envelope, identity, place, report } = request
    const tool = message.tool as Tool
    const called = await callTool(runtime, {
      tool,
      input: (message.params.arguments ?? {}) as JsonObject,
      identity,
      place,
      requestId: envelope.isBatch ? `${report.requestId}.${report.calls.length + 1}` : report.requestId,
      onProgress: reporterFor(message, this.stream),
      // Only under the modern revision does hanging up cancel a call.
      cancelledBy: envelope.revision === MODERN_REVISION ? incoming.response : undefined,
    })
    const outcome = called instanceof Refusal ? called : this.keep(called, tool)
    if (outcome instanceof Refusal && ENDS_THE_BATCH.includes(outcome.code)) this.ending = outcome
    return outcome
  }

  /** The key may have been revoked during the call before. */
  private async checkAgain(): Promise<Refusal | undefined> {
    const { runtime, request } = this
    const { deadCredential } = runtime.credentials.challenges
    const identity = await runtime.admission
      .recheck(request.credential, request.identity)
      .catch((error) => refusalForFailure(error, runtime, request.report.requestId))
    if (identity instanceof Refusal) {
      // A dead key's look-up may be over the budget of key exchanges, and waiting would not help it.
      return identity.code === 'rate_limited' ? deadCredential : identity
    }
    // The batch was admitted for the scopes that its key had then.
    const hasLostScopes = request.identity.scopes.some((scope) => !identity.scopes.includes(scope))
    if (hasLostScopes) return deadCredential
    request.identity = identity
    await runtime.turns.take(identity.account.id)
    return request.place.hasRoomFor('replies') ? undefined : this.overloaded()
  }

  /** A client that leaves its replies unread gets no more large ones, but what was done or charged is always told. */
  private keep(result: ToolResult, tool: Tool): ToolResult | Refusal {
    const { place } = this.request
    const bytes = weightOfResult(result)
    this.runtime.turns.charge(place.owner, bytes)
    this.resultBytes += bytes
    if (tool.rule.kind === 'acting') place.hold('replies', this.resultBytes)
    else if (!place.tryToHold('replies', this.resultBytes)) return this.overloaded()
    return result
  }

  private overloaded(): Refusal {
    return outageRefusal('overloaded', this.runtime.definition)
  }
}
