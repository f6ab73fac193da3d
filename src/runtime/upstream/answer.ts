import type { IncomingHttpHeaders } from 'node:http'
import type { JsonObject } from '../../definition/json.js'
import type { ContentBlock, Context } from '../service.js'

/** What an upstream is told of a call, and how it reports back. */
export type Caller = Pick<
  Context,
  'account' | 'user' | 'key' | 'credential' | 'anonymous' | 'requestId' | 'signal' | 'progress'
>

export interface UpstreamAnswer {
  /** For a tool with `output`. It is fitted to that schema and fenced afterwards. */
  output?: unknown
  /** The whole result of a tool without `output`, and otherwise what follows the output's text. */
  blocks: ContentBlock[]
}

/** How far one call has got. Whatever ends the call, this decides whether the agent may be told to try again. */
export interface Trip {
  effect: 'none' | 'unknown' | 'done'
  /** Answers for this many more bytes of the reply, unless its account holds too many. */
  hold?(bytes: number): boolean
}

/** Does a tool's work. The input is valid, and has `maxCredits` and `idempotencyKey` only if they are to be sent. */
export type Ask = (input: JsonObject, caller: Caller, trip: Trip) => Promise<UpstreamAnswer>

/** A `reason` is logged, so it holds nothing of a call's arguments, reply or credentials. */
export type Failure =
  | { kind: 'status'; status: number; headers: IncomingHttpHeaders; text: string }
  | { kind: 'too-large' | 'no-room' }
  | { kind: 'refused'; message: string }
  | { kind: 'unreachable' | 'unreadable' | 'misconfigured'; reason: string }
  | { kind: 'unnamed-caller'; value: string }
  | { kind: 'unsafe-argument'; field: string; phrase: 'unsafeSegment' | 'unsafeHeader' | 'unsafeKey' | 'notBase64' }

export class UpstreamFailure extends Error {
  constructor(readonly failure: Failure) {
    super(failure.kind)
  }
}
