import type { Cap } from '../config/limit.js'
import type { Key } from '../config/target.js'
import type { Purpose } from '../limits/pacer.js'
import type { Reply } from '../wire/http.js'
import type { Message } from '../wire/json-rpc.js'
export interface Session {
  id?: string
  /** The answers to `initialize` and to the notification after it. */
  opening?: Reply
  initialized?: Reply
  usedAt?: number
}

export interface Send {
  key?: Key
  body?: Message | Message[]
  /** Sent in place of the body's JSON. */
  text?: string
  /** Texts of the body that go out as numbers, which JavaScript's own would round. */
  numerals?: string[]
  method?: string
  url?: string
  revision?: string
  /** Added last; `undefined` removes one. */
  headers?: Record<string, string | undefined>
  /** Left out, the key's own session is used, and opened if need be. */
  session?: Session
  chunked?: boolean
  isForPage?: boolean
  timeoutMs?: number
  /** A 503 is the answer that it is after, and no reason to wait. */
  awaitsOutage?: boolean
  /** The limit on running calls or credits that a burst is meant to pass. It waits for no seat under that one. */
  aimsAt?: Cap
  /** A burst is neither paced nor retried: its refusals are the point. */
  purpose?: Purpose
}
