import type { Readable } from 'node:stream'

/** By lower-case name. */
export type RequestHeaders = Record<string, string | undefined>

/** Who sent a request, as far as its connection and headers say. */
export interface Source {
  headers: RequestHeaders
  /** The address at the other end of the connection. Undefined where the host does not know it. */
  peer: string | undefined
}

/** The other end of a request. It is gone once it has hung up, or has taken the whole reply. */
export interface Client {
  readonly isGone: boolean
  /** Returns the function that takes the listener off. */
  whenGone(listener: () => void): () => void
  /** Cuts it off if it takes nothing of its reply for this long. */
  dropIfStalled(ms: number): void
}

/** A request as an adapter hands it to the core. */
export interface Incoming extends Source {
  /** Made by the adapter. One that the caller sends is never trusted. */
  requestId: string
  method: string
  /** The path and the query, as they were sent. */
  target: string
  client: Client
  /**
   * Whole if all of it has arrived, and otherwise as a stream. Called once at most. A body that the host has parsed is
   * written out again, which keeps its meaning but not its bytes, so with `exact` that is an error.
   */
  takeBody(exact: boolean): Buffer | Readable
  /** For an answer that has not read the body to its end. What is still coming after this long is cut off. */
  discardBody(timeoutMs: number): void
}
