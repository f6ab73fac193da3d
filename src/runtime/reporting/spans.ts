import {
  type Attributes,
  type Context,
  context,
  createTraceState,
  isSpanContextValid,
  propagation,
  type Span,
  SpanKind,
  SpanStatusCode,
  trace,
} from '@opentelemetry/api'
import type { Definition } from '../../definition/definition.js'
import type { Revision } from '../../definition/revisions.js'
import type { CallerIds } from '../../store/denials.js'
import type { RequestHeaders } from '../http/incoming.js'
import { rpcCodeOf } from '../http/reply.js'
import { type Envelope, type Message, metaOf } from '../protocol/messages.js'
import type { Refusal } from '../refusal.js'
import { reasonOf } from './reasons.js'

/** W3C Trace Context. A later version may add fields. */
const TRACEPARENT = /^(?!ff)[\da-f]{2}-([\da-f]{32})-([\da-f]{16})-([\da-f]{2})(?:-|$)/
/** What clients send. Any other method is the caller's own text, and would make the spans' names unbounded. */
const NOTIFICATION = /^notifications\/(initialized|cancelled|progress|roots\/list_changed)$/
const UNKNOWN_METHOD = '_OTHER'
const LONGEST_ID = 128

export interface TracedRequest {
  headers: RequestHeaders
  /** The caller's, if it is known. */
  address: string | undefined
  requestId: string
  /** As `performance.now()` gave it. */
  startedAt: number
}

/** Read here, since a provider may be registered without a propagator. */
function withParentFrom(base: Context, carrier: Record<string, unknown>): Context | undefined {
  const { traceparent, tracestate, baggage } = carrier
  const [, traceId = '', spanId = '', flags = ''] =
    (typeof traceparent === 'string' && TRACEPARENT.exec(traceparent)) || []
  const traceState = typeof tracestate === 'string' ? createTraceState(tracestate) : undefined
  const parent = { traceId, spanId, traceFlags: Number.parseInt(flags, 16), isRemote: true, traceState }
  if (!isSpanContextValid(parent)) return undefined
  return trace.setSpanContext(typeof baggage === 'string' ? propagation.extract(base, { baggage }) : base, parent)
}

function methodOf({ method = '', servedBy }: Message): string {
  return servedBy || NOTIFICATION.test(method) ? method : UNKNOWN_METHOD
}

function attributesOf(message: Message, revision: Revision | undefined, request: TracedRequest): Attributes {
  return {
    'mcp.method.name': methodOf(message),
    'mcp.protocol.version': message.method === 'initialize' ? undefined : revision,
    'jsonrpc.request.id': message.id === undefined ? undefined : String(message.id).slice(0, LONGEST_ID),
    'network.transport': 'tcp',
    'network.protocol.name': 'http',
    'client.address': request.address,
    'lintel.request.id': request.requestId,
    ...message.errand?.spanAttributes,
  }
}

/** One span for each message of a request, as OpenTelemetry's conventions for MCP have it. None holds arguments or results. */
export class Spans {
  /** Of the first message. */
  readonly traceId: string | undefined
  private readonly open = new Map<Message, { span: Span; scope: Context }>()

  constructor(
    private readonly definition: Definition,
    { messages, revision }: Envelope,
    request: TracedRequest,
  ) {
    const tracer = trace.getTracer('lintel')
    const ambient = context.active()
    const httpSpan = trace.getSpanContext(ambient)
    const ofRequest = (httpSpan ? undefined : withParentFrom(ambient, request.headers)) ?? ambient

    for (const message of messages) {
      // A response asks for nothing.
      if (message.method === undefined) continue
      const ofCaller = withParentFrom(ambient, metaOf(message))
      const parent = ofCaller ?? ofRequest
      const options = {
        kind: SpanKind.SERVER,
        startTime: request.startedAt,
        attributes: attributesOf(message, revision, request),
        links: ofCaller && httpSpan ? [{ context: httpSpan }] : [],
      }
      const name = message.errand ? `${message.method} ${message.errand.name}` : methodOf(message)
      const span = tracer.startSpan(name, options, parent)
      this.open.set(message, { span, scope: trace.setSpan(parent, span) })
      if (isSpanContextValid(span.spanContext())) this.traceId ??= span.spanContext().traceId
    }
  }

  /** Spans that the work starts, such as a handler's, are the message's children. */
  within<Outcome>(message: Message, work: () => Outcome): Outcome {
    return context.with(this.open.get(message)?.scope ?? context.active(), work)
  }

  identify({ accountId, keyId }: Partial<CallerIds>): void {
    for (const { span } of this.open.values())
      span.setAttributes({ 'lintel.account.id': accountId, 'lintel.key.id': keyId })
  }

  /** An errand's refusal is told as a result. */
  answered(message: Message, refusal: Refusal | undefined): void {
    this.close(message, refusal, message.errand !== undefined)
  }

  /** `refusal` is that of the whole request, and so of each message that has no answer yet. */
  end(refusal: Refusal | undefined, caller: Partial<CallerIds>): void {
    this.identify(caller)
    for (const message of this.open.keys()) this.close(message, refusal, false)
  }

  private close(message: Message, refusal: Refusal | undefined, isResult: boolean): void {
    const span = this.open.get(message)?.span
    if (!span) return
    this.open.delete(message)
    span.setAttribute('lintel.outcome', refusal?.code ?? 'ok')
    if (refusal) {
      const rpcCode = isResult ? undefined : String(rpcCodeOf(refusal, this.definition))
      span.setAttributes({ 'error.type': rpcCode ?? 'tool_error', 'rpc.response.status_code': rpcCode })
      span.setAttributes({ 'lintel.limit': refusal.details.limit, 'lintel.reason': reasonOf(refusal, true) })
      // The code and not the sentence, which may quote an argument.
      span.setStatus({ code: SpanStatusCode.ERROR, message: refusal.code })
    }
    span.end()
  }
}
