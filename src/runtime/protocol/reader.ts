import type { Definition } from '../../definition/definition.js'
import { isDeeperThan, isObject } from '../../definition/json.js'
import { parseCallersJson } from '../../store/exact-json.js'
import type { Place } from '../fairness/places.js'
import type { Turns } from '../fairness/turns.js'
import { weightOfJson } from '../fairness/weights.js'
import { readBody } from '../http/body.js'
import type { Incoming, RequestHeaders } from '../http/incoming.js'
import { outageRefusal, Refusal } from '../refusal.js'
import { revisionOf } from './eras.js'
import { type Envelope, isRequestId, refusedEnvelope, toMessage } from './messages.js'
import type { Methods } from './method.js'

/** Past this many, an account is refused without waiting for its turn. */
const MOST_WAITING_TURNS = 8192
/** A body up to this size costs little time or memory, whatever it holds. */
const PARSED_AT_ONCE_BYTES = 1024

const utf8 = new TextDecoder('utf-8', { fatal: true })

/** Turns a request's body into its messages, within the memory and the time that its account may use. */
export class Reader {
  constructor(
    private readonly definition: Definition,
    private readonly methods: Methods,
    private readonly turns: Turns,
  ) {}

  /** A body at fault is refused inside its envelope, since admission comes first. A bare refusal is told at once. */
  async read(incoming: Incoming, place: Place): Promise<Envelope | Refusal> {
    const { maxBodyBytes, bodyTimeoutMs } = this.definition.http
    const body = await readBody(incoming, maxBodyBytes, bodyTimeoutMs, (size) => place.tryToHold('bodies', size))
    if (body === 'no-room') {
      place.hold('bodies', 0)
      return this.turnAway(incoming, place.owner)
    }
    if (body === 'too-slow') return new Refusal('body_timeout', { headers: { connection: 'close' } })
    if (body === 'too-large') return refusedEnvelope(new Refusal('body_too_large'))

    if (body.length > PARSED_AT_ONCE_BYTES) {
      await this.turns.take(place.owner, body.length)
      if (!place.tryToHold('bodies', weightOfJson(body))) return outageRefusal('overloaded', this.definition)
    }
    return this.open(body, incoming.headers)
  }

  /** For a request that there is no room to read. It waits its turn too, so that a flood cannot take the event loop. */
  async turnAway(incoming: Incoming, account: string): Promise<Refusal> {
    const { turns, definition } = this
    incoming.discardBody(definition.http.bodyTimeoutMs)
    const bytes = Number(incoming.headers['content-length']) || 0
    if (turns.waitingOf(account) < MOST_WAITING_TURNS) await turns.take(account, bytes)
    return outageRefusal('overloaded', definition)
  }

  private open(body: Uint8Array, headers: RequestHeaders): Envelope {
    const { maxDepth, maxBatch } = this.definition.http
    let value: unknown
    try {
      value = parseCallersJson(utf8.decode(body))
    } catch {
      return refusedEnvelope(new Refusal('malformed_json'))
    }
    const id = isObject(value) && isRequestId(value.id) ? value.id : undefined
    if (isDeeperThan(value, maxDepth)) return refusedEnvelope(new Refusal('too_deep'), id)

    const isBatch = Array.isArray(value)
    const members: unknown[] = Array.isArray(value) ? value : [value]
    if (members.length > maxBatch) {
      return refusedEnvelope(new Refusal('batch_too_large', { values: { count: members.length } }))
    }
    const messages = members.map((member) => toMessage(member, this.methods))
    if (!messages.every((message) => message !== undefined)) return refusedEnvelope(new Refusal('invalid_message'), id)

    const revision = revisionOf(messages, isBatch, headers)
    if (revision instanceof Refusal) return refusedEnvelope(revision, id)
    return { messages, isBatch, revision, id, refusal: undefined }
  }
}
