import type { Definition } from '../../definition/definition.js'
import { MODERN_REVISION } from '../../definition/revisions.js'
import type { Identity } from '../../store/identify.js'
import type { Admission } from '../admission/admission.js'
import type { Decision } from '../admission/plan.js'
import type { Seats } from '../admission/seats.js'
import type { Credential } from '../auth/authenticator.js'
import type { Challenges } from '../auth/challenge.js'
import { refusalForFailure } from '../failure.js'
import type { Place, Places } from '../fairness/places.js'
import type { Turns } from '../fairness/turns.js'
import type { EventStream } from '../http/event-stream.js'
import type { Incoming } from '../http/incoming.js'
import type { Logger } from '../log.js'
import { type Envelope, type Message, metaOf } from '../protocol/messages.js'
import type { Asking, Errand, ProgressReporter, Result } from '../protocol/method.js'
import { outageRefusal, Refusal } from '../refusal.js'
import type { RequestRecord } from '../reporting/record.js'

/** After one of these, no further errand of a batch starts. */
export const ENDS_THE_BATCH = ['unavailable', 'overloaded', 'unauthorized']

/** An anonymous caller whose errand ends so is sent to the sign-in. */
const NEEDS_AN_ACCOUNT = ['unauthorized', 'missing_identity']

export interface ErrandParts {
  definition: Definition
  log: Logger
  admission: Pick<Admission, 'recheck' | 'uncount'>
  challenges: Pick<Challenges, 'deadCredential' | 'noCredential'>
  places: Pick<Places, 'isTooLateToStart'>
  turns: Turns
}

export interface AdmittedRequest {
  incoming: Incoming
  envelope: Envelope
  credential: Credential
  identity: Identity
  decision: Decision
  seats: Seats | undefined
  place: Place
  record: RequestRecord
}

export function progressTokenOf(message: Message): string | number | undefined {
  const token = metaOf(message).progressToken
  // A number too large to echo as it was sent gets no progress.
  const canEcho = typeof token === 'string' || (typeof token === 'number' && Number.isFinite(token))
  return message.errand && canEcho ? token : undefined
}

function reporterFor(message: Message, stream: EventStream | undefined): ProgressReporter | undefined {
  const progressToken = stream && progressTokenOf(message)
  if (!stream || progressToken === undefined) return undefined
  return (params) =>
    stream.notify({ jsonrpc: '2.0', method: 'notifications/progress', params: { progressToken, ...params } })
}

/** The errands of one request, which run one after another. */
export class Errands {
  private hasStarted = false
  private ending: Refusal | undefined

  constructor(
    private readonly parts: ErrandParts,
    private readonly request: AdmittedRequest,
    private readonly stream: EventStream | undefined,
  ) {}

  async run(message: Message, errand: Errand): Promise<Result | Refusal> {
    if (this.hasStarted) this.ending ??= await this.checkAgain()
    if (this.parts.places.isTooLateToStart) this.ending ??= this.overloaded()
    if (this.ending) return this.ending

    this.hasStarted = true
    const { incoming, envelope, identity, decision, seats, place, record } = this.request
    const asking: Asking = {
      params: message.params,
      revision: envelope.revision,
      identity,
      requestId: envelope.isBatch ? `${record.requestId}.${record.calls.length + 1}` : record.requestId,
      place,
      onProgress: reporterFor(message, this.stream),
      // Only under the modern revision does hanging up cancel a call.
      cancelledBy: envelope.revision === MODERN_REVISION ? incoming.client : undefined,
      onAbandoned: seats?.keepDuring,
      record,
    }
    let outcome = await (record.spans ? record.spans.within(message, () => errand.run(asking)) : errand.run(asking))
    if (outcome instanceof Refusal && outcome.details.uncounts) await this.parts.admission.uncount(decision, message)
    if (seats) await seats.giveUp(outcome, message)
    if (identity.isAnonymous && outcome instanceof Refusal && NEEDS_AN_ACCOUNT.includes(outcome.code)) {
      outcome = this.parts.challenges.noCredential
    }
    if (outcome instanceof Refusal && ENDS_THE_BATCH.includes(outcome.code)) this.ending = outcome
    return outcome
  }

  /** The key may have been revoked during the errand before. */
  private async checkAgain(): Promise<Refusal | undefined> {
    const { parts, request } = this
    const { challenges } = parts
    const identity = await parts.admission
      .recheck(request.credential, request.identity)
      .catch((error) => refusalForFailure(error, parts, request.record.requestId))
    if (identity instanceof Refusal) {
      // A dead key's look-up may be over the budget of key exchanges, and waiting would not help it.
      const { reason = 'unknown' } = identity.details
      return identity.code === 'rate_limited' ? challenges.deadCredential({ reason }) : identity
    }
    // The batch was admitted for the scopes that its key had then.
    const hasLostScopes = request.identity.scopes.some((scope) => !identity.scopes.includes(scope))
    if (hasLostScopes) return challenges.deadCredential({ reason: 'scopes_changed' })
    request.identity = identity
    await parts.turns.take(identity.account.id)
    return request.place.hasRoomFor('replies') ? undefined : this.overloaded()
  }

  private overloaded(): Refusal {
    return outageRefusal('overloaded', this.parts.definition)
  }
}
