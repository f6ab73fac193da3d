import type { Identity } from '../store/identify.js'
import type { Decision } from './admission/plan.js'
import { callTool } from './calls/call.js'
import type { ProgressReporter } from './calls/execution.js'
import { forRevision, type ToolResult, toolError } from './calls/result.js'
import { accepts } from './http/door.js'
import { EventStream } from './http/event-stream.js'
import type { Incoming } from './http/incoming.js'
import { jsonReply, type Reply, rpcError } from './http/reply.js'
import type { JsonObject } from './json.js'
import { metaOf } from './protocol/eras.js'
import type { Envelope, Message } from './protocol/messages.js'
import { answerMethod, rpcResult } from './protocol/methods.js'
import { Refusal } from './refusal.js'
import { MODERN_REVISION } from './revisions.js'
import type { RequestReport, Runtime } from './runtime.js'
import type { Tool } from './tools.js'

export interface AdmittedRequest {
  incoming: Incoming
  envelope: Envelope
  identity: Identity
  decision: Decision
  report: RequestReport
}

function progressTokenOf(message: Message): string | number | undefined {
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

function runCall(
  runtime: Runtime,
  { incoming, envelope, identity, report }: AdmittedRequest,
  message: Message,
  stream: EventStream | undefined,
): Promise<ToolResult | Refusal> {
  return callTool(runtime, {
    tool: message.tool as Tool,
    input: (message.params.arguments ?? {}) as JsonObject,
    identity,
    requestId: envelope.isBatch ? `${report.requestId}.${report.calls.length + 1}` : report.requestId,
    onProgress: reporterFor(message, stream),
    // Only under the modern revision does hanging up cancel a call.
    cancelledBy: envelope.revision === MODERN_REVISION ? incoming.response : undefined,
  })
}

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
  let outage: Refusal | undefined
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

    const outcome = refusal ?? outage ?? (await runCall(runtime, request, message, stream))
    const isRefused = outcome instanceof Refusal
    if (isRefused && outcome.code === 'unavailable') {
      // A 503 would hide the results of calls that went through.
      if (!stream?.hasBegun && !calls.some((call) => call.outcome === 'ok')) return outcome
      outage = outcome
    }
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
