import { MODERN_REVISION } from '../definition/revisions.js'
import { forRevision, toolError } from './calls/result.js'
import { accepts } from './http/door.js'
import { EventStream } from './http/event-stream.js'
import { jsonReply, type Reply, rpcError } from './http/reply.js'
import { answerMethod, rpcResult } from './protocol/methods.js'
import { Refusal } from './refusal.js'
import { type AdmittedRequest, ENDS_THE_BATCH, progressTokenOf, RequestCalls } from './request-calls.js'
import type { Runtime } from './runtime.js'

/** Answers an admitted request's messages, in their order. */
export async function answerMessages(
  runtime: Runtime,
  request: AdmittedRequest,
  send: (reply: Reply) => void,
): Promise<Reply | Refusal> {
  const { definition } = runtime
  const { messages, revision, isBatch } = request.envelope
  const { calls } = request.report
  const wantsProgress = messages.some((message) => progressTokenOf(message) !== undefined)
  const stream = wantsProgress && accepts(request.incoming).stream ? new EventStream() : undefined
  void stream?.reply.then(send)

  const answers: object[] = []
  const running = new RequestCalls(runtime, request, stream)
  for (const message of messages) {
    const { id, tool } = message
    if (id === undefined) continue
    const refusal = request.decision.refusedMessages?.get(message)

    if (!tool) {
      const outcome = refusal ?? answerMethod(message, revision, definition)
      if (!(outcome instanceof Refusal)) answers.push(rpcResult(id, outcome, revision, definition))
      else if (outcome.code === 'method_not_found' && revision === MODERN_REVISION) return outcome
      else answers.push(rpcError(outcome, definition, id))
      continue
    }

    const outcome = refusal ?? (await running.run(message))
    const isRefused = outcome instanceof Refusal
    // A refusal over HTTP would hide the results of calls that went through.
    const endsAll = isRefused && ENDS_THE_BATCH.includes(outcome.code)
    if (endsAll && !stream?.hasBegun && !calls.some((call) => call.outcome === 'ok')) return outcome
    calls.push({ tool: tool.name, outcome: isRefused ? outcome.code : 'ok' })
    const result = isRefused ? toolError(outcome, definition) : forRevision(outcome, revision)
    answers.push(rpcResult(id, result, revision, definition))
  }

  if (stream?.hasBegun) {
    stream.end(answers)
    return stream.reply
  }
  return answers.length === 0 ? { status: 202, headers: {}, body: null } : jsonReply(isBatch ? answers : answers[0])
}
