import type { Definition } from '../../definition/definition.js'
import { MODERN_REVISION, type Revision } from '../../definition/revisions.js'
import type { Identity } from '../../store/identify.js'
import type { Door } from '../http/door.js'
import { EventStream } from '../http/event-stream.js'
import { jsonReply, type Reply, type RequestId, rpcError } from '../http/reply.js'
import type { Envelope, Message } from '../protocol/messages.js'
import type { Result } from '../protocol/method.js'
import { Refusal } from '../refusal.js'
import { type AdmittedRequest, ENDS_THE_BATCH, type ErrandParts, Errands, progressTokenOf } from './errands.js'

/** Each era's clients reject the other's results: modern ones need `resultType`, and legacy ones refuse it. */
function rpcResult(id: RequestId, result: Result, revision: Revision | undefined, definition: Definition): object {
  if (revision !== MODERN_REVISION) return { jsonrpc: '2.0', id, result }
  const serverInfo = { name: definition.name, version: definition.version }
  const _meta = { ...result._meta, 'io.modelcontextprotocol/serverInfo': serverInfo }
  return { jsonrpc: '2.0', id, result: { ...result, resultType: 'complete', _meta } }
}

function answerAtOnce({ servedBy, params }: Message, isModern: boolean, identity: Identity): object | Refusal {
  const isServed = servedBy && servedBy.era !== (isModern ? 'legacy' : 'modern')
  return isServed ? servedBy.answer(params, isModern, identity) : new Refusal('method_not_found')
}

/** Answers an admitted request's messages, in their order. */
export class Operator {
  constructor(private readonly parts: ErrandParts & { door: Pick<Door, 'accepts'> }) {}

  /** Only the first message's turn comes straight after admission. */
  anticipate({ messages: [first] }: Envelope, presumed: Identity): void {
    first?.errand?.anticipate(first.params, presumed)
  }

  /** A reply that streams goes to `begin` while errands are still running. */
  async answer(request: AdmittedRequest, begin: (reply: Reply) => void): Promise<Reply | Refusal> {
    const { definition } = this.parts
    const { envelope, decision, record } = request
    const { messages, revision, isBatch } = envelope
    const isModern = revision === MODERN_REVISION
    const wantsProgress = messages.some((message) => progressTokenOf(message) !== undefined)
    const stream =
      wantsProgress && this.parts.door.accepts(request.incoming).stream ? new EventStream(begin) : undefined

    const answers: object[] = []
    const errands = new Errands(this.parts, request, stream)
    for (const message of messages) {
      const { id, errand } = message
      if (id === undefined) continue
      const refusal = decision.refusedMessages?.get(message)

      if (!errand) {
        const outcome = refusal ?? answerAtOnce(message, isModern, request.identity)
        const isRefused = outcome instanceof Refusal
        if (isRefused && isModern && outcome.code === 'method_not_found') return outcome
        record.answered(message, isRefused ? outcome : undefined)
        answers.push(isRefused ? rpcError(outcome, definition, id) : rpcResult(id, outcome, revision, definition))
        continue
      }

      const outcome = refusal ?? (await errands.run(message, errand))
      const isRefused = outcome instanceof Refusal
      // A refusal over HTTP would hide the results of calls that went through.
      const endsAll = isRefused && ENDS_THE_BATCH.includes(outcome.code)
      if (endsAll && !stream?.reply && !record.calls.some((call) => call.outcome === 'ok')) return outcome
      record.answered(message, isRefused ? outcome : undefined)
      answers.push(rpcResult(id, isRefused ? errand.refused(outcome) : outcome, revision, definition))
    }

    if (stream?.reply) {
      stream.end(answers)
      return stream.reply
    }
    return answers.length === 0 ? { status: 202, headers: {}, body: null } : jsonReply(isBatch ? answers : answers[0])
  }
}
