import type { Definition } from '../../definition/definition.js'
import type { Envelope } from '../protocol/messages.js'
import type { Spans, TracedRequest } from './spans.js'

/** Where every copy of @opentelemetry/api keeps what has been registered. */
const REGISTRY = Symbol.for('opentelemetry.js.api.1')
type WithRegistry = { [REGISTRY]?: { trace?: unknown } }

/** Loads OpenTelemetry only once a provider is registered, which may be after Lintel has started. */
export class Traces {
  private loaded: typeof import('./spans.js') | undefined

  constructor(private readonly definition: Definition) {}

  get areWanted(): boolean {
    return (globalThis as WithRegistry)[REGISTRY]?.trace !== undefined
  }

  async begin(envelope: Envelope, request: TracedRequest): Promise<Spans> {
    this.loaded ??= await import('./spans.js')
    return new this.loaded.Spans(this.definition, envelope, request)
  }
}
