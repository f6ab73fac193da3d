import type { JsonObject } from '../../definition/json.js'
import type { Revision } from '../../definition/revisions.js'
import type { Identity } from '../../store/identify.js'
import type { Place } from '../fairness/places.js'
import type { Client } from '../http/incoming.js'
import type { Budget } from '../limits/budgets.js'
import type { Refusal } from '../refusal.js'

export type Result = { _meta?: object }

export type ProgressReporter = (update: { progress: number; total?: number; message?: string }) => void

/** An admitted message, and who sent it. */
export interface Asking {
  params: JsonObject
  revision: Revision | undefined
  identity: Identity
  requestId: string
  place: Place
  onProgress: ProgressReporter | undefined
  /** The client, where its hanging up cancels the work. */
  cancelledBy: Pick<Client, 'isGone' | 'whenGone'> | undefined
  /** Is given the work that goes on after such a cancellation, if anybody wants to know. It never rejects. */
  onAbandoned: ((work: Promise<unknown>) => void) | undefined
  record: {
    /** Is told of a limit that is not enforced, and that the work went past. */
    wentOver(limit: string, tool: string): void
    /** Is told of a charge once it has committed. */
    charged(credits: number): void
    replayed(): void
  }
}

/** Work that admission guards, such as the call of one tool. */
export interface Errand {
  /** As activity, the log and spans show it. */
  name: string
  /** Each scope that it needs, with all the scopes that satisfy that need. */
  needs: readonly { scope: string; satisfiedBy: string[] }[]
  /** It uses credits, so it is closed to anonymous callers whatever their scopes. */
  needsAccount?: boolean
  /** The limits that count it, besides those that count every message. */
  budgets: readonly Budget[]
  spanAttributes: Record<string, string>
  /** May begin a read beside admission, for a caller who is only presumed. */
  anticipate(params: JsonObject, presumed: Identity): void
  run(asking: Asking): Promise<Result | Refusal>
  /** A refusal as a result that the model reads. */
  refused(refusal: Refusal): Result
}

export interface Method {
  /** The modern era has no handshake. In the other one, the method is unknown. */
  era: 'legacy' | 'modern' | 'both'
  /** What scopes and limits the message falls under. Null for a method that needs no scope and counts as a message only. */
  errandOf: ((params: JsonObject) => Errand | undefined) | null
  /** For a message with no errand. */
  answer(params: JsonObject, isModern: boolean, identity: Identity): object | Refusal
}

export type Methods = ReadonlyMap<string, Method>
