import type { Definition } from '../definition/definition.js'
import { type Identity, idsOf } from '../store/identify.js'
import type { Admission } from './admission/admission.js'
import type { Seats } from './admission/seats.js'
import type { Anonymous } from './auth/anonymous.js'
import type { Credential } from './auth/authenticator.js'
import type { Challenges } from './auth/challenge.js'
import { type Credentials, credentialOf, tokenIn } from './auth/credentials.js'
import { refusalForFailure } from './failure.js'
import type { Place, Places } from './fairness/places.js'
import type { Turns } from './fairness/turns.js'
import { type Door, preflightReply } from './http/door.js'
import type { Incoming } from './http/incoming.js'
import { addRequestId, type Reply, refusalReply } from './http/reply.js'
import type { Logger } from './log.js'
import type { Operator } from './operate/operator.js'
import type { Reader } from './protocol/reader.js'
import { outageRefusal, Refusal } from './refusal.js'
import { RequestRecord } from './reporting/record.js'
import type { Reporter } from './reporting/reporter.js'
import type { Traces } from './reporting/traces.js'

interface Parts {
  definition: Definition
  log: Logger
  door: Door
  challenges: Challenges
  credentials: Credentials
  anonymous: Anonymous | undefined
  reader: Reader
  admission: Admission
  operator: Operator
  places: Places
  turns: Turns
  reporter: Reporter
  traces: Traces
}

interface Exchange {
  incoming: Incoming
  record: RequestRecord
  /** Sends the reply, or its beginning if it streams. */
  begin(reply: Reply): void
  hasBegun: boolean
  place: Place | undefined
  seats: Seats | undefined
}

/** A request's way through /mcp: source, authenticate, read, admit, operate, reply. Refusals come in this order. */
export class Endpoint {
  private readonly keyHeader: string | undefined

  constructor(private readonly parts: Parts) {
    this.keyHeader = parts.definition.auth.header?.toLowerCase()
  }

  async serve(incoming: Incoming, send: (reply: Reply) => void): Promise<void> {
    const { door } = this.parts
    const exchange: Exchange = {
      incoming,
      record: new RequestRecord(incoming.requestId),
      hasBegun: false,
      place: undefined,
      seats: undefined,
      begin(reply) {
        exchange.hasBegun = true
        addRequestId(reply, incoming.requestId)
        const limitHeaders = exchange.record.admitted?.decision.headers
        // A key may die after admission, and every dead key gets the same bytes.
        if (limitHeaders && reply.status !== 401) Object.assign(reply.headers, limitHeaders)
        door.addCorsHeaders(reply, incoming)
        send(reply)
      },
    }
    let outcome: Reply | Refusal
    try {
      outcome = await this.answer(exchange)
    } catch (error) {
      outcome = refusalForFailure(error, this.parts, exchange.record.requestId)
    }
    if (exchange.seats) await exchange.seats.giveUp(outcome)
    this.reply(exchange, outcome)
  }

  private async answer(exchange: Exchange): Promise<Reply | Refusal> {
    const { door, challenges, credentials, anonymous, reader, admission, operator, places, turns, traces } = this.parts
    const { incoming, record } = exchange

    // Source: all that needs neither a credential nor the body.
    const foreign = door.checkSource(incoming)
    if (foreign) return foreign
    if (incoming.method === 'OPTIONS') return preflightReply(this.keyHeader)
    // Clients find the sign-in by a request without a key, and take little care over its form.
    const token = tokenIn(incoming, this.keyHeader)
    const mayCall = token !== undefined || anonymous !== undefined
    if (incoming.method !== 'POST') return challenges.wrongMethod(mayCall)
    if (!mayCall) return challenges.noCredential
    const malformed = door.checkForm(incoming)
    if (malformed) return malformed

    // Authenticate. What is remembered is only presumed, until admission has checked it.
    const credential = this.credentialIn(incoming, token ?? '')
    const presumed =
      anonymous && token === undefined
        ? anonymous(credential.address)
        : (credentials.recall(credential) ?? (await this.lookUp(credential)))
    if (presumed instanceof Refusal) return presumed
    record.presumed = presumed

    // Read, within the account's share of the instance.
    const place = places.enter(presumed.account.id)
    if (!place) return reader.turnAway(incoming, presumed.account.id)
    exchange.place = place
    const envelope = await reader.read(incoming, place)
    if (envelope instanceof Refusal) return envelope
    if (traces.areWanted) {
      const { requestId, startedAt } = record
      const address = door.callerOf(incoming)
      record.spans = await traces.begin(envelope, { headers: incoming.headers, address, requestId, startedAt })
    }

    // Admit: the credential once more, scopes and limits, in one round trip.
    operator.anticipate(envelope, presumed)
    const admitted = await admission.admit(credential, presumed, envelope)
    // No id is echoed here, so that every dead key gets the same bytes.
    if (admitted instanceof Refusal) return admitted
    const { identity, decision, seats } = admitted
    exchange.seats = seats
    record.overLimits = decision.overLimits
    record.admitted = { identity, decision, id: envelope.id }
    record.spans?.identify(idsOf(identity))

    // Operate, in the account's turn.
    await turns.take(place.owner)
    if (decision.refusal) return decision.refusal
    if (!place.hasRoomFor('replies')) return this.overloaded()
    return await operator.answer(
      { incoming, envelope, credential, identity, decision, seats, place, record },
      exchange.begin,
    )
  }

  private reply(exchange: Exchange, outcome: Reply | Refusal): void {
    const { definition, challenges, reporter } = this.parts
    const { incoming, record, place } = exchange
    const isRefused = outcome instanceof Refusal
    const reply = isRefused ? refusalReply(outcome, definition, record.admitted?.id) : outcome
    if (isRefused) {
      challenges.readdress(reply, incoming.headers.host)
      incoming.discardBody(definition.http.bodyTimeoutMs)
    }
    if (typeof reply.body === 'string') place?.hold('replies', reply.body.length)
    place?.leave(incoming.client)
    if (!exchange.hasBegun) exchange.begin(reply)
    // Once the answer is on its way, so that its time tells nothing. Clients ask for a 405 as a matter of course.
    if (isRefused && incoming.method === 'POST' && reply.status !== 401)
      record.presumed ??= this.rememberedSenderOf(incoming)
    reporter.report(record, reply.status, isRefused ? outcome : undefined)
  }

  /** Until its account is known, a token has a share of the places to itself. */
  private async lookUp(credential: Credential): Promise<Identity | Refusal> {
    const place = this.parts.places.enter(credential.tokenHash)
    return place ? this.parts.credentials.lookUp(credential).finally(() => place.leave()) : this.overloaded()
  }

  /** For a request that was refused before its key was looked at. */
  private rememberedSenderOf(incoming: Incoming): Identity | undefined {
    const { door, admission, credentials } = this.parts
    const token = tokenIn(incoming, this.keyHeader)
    if (!token || (admission.countsAddresses && !door.callerOf(incoming))) return undefined
    return credentials.recall(this.credentialIn(incoming, token))
  }

  private credentialIn(incoming: Incoming, token: string): Credential {
    const { door, admission } = this.parts
    return credentialOf(token, admission.countsAddresses ? door.countedAddressOf(incoming) : '', incoming)
  }

  private overloaded(): Refusal {
    return outageRefusal('overloaded', this.parts.definition)
  }
}
