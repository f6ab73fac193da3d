import type { Session } from '../client/send.js'
import type { Key } from '../config/target.js'
import type { JsonObject } from '../json.js'
import type { Budget } from '../limits/budget.js'
/** One way to send a tool: with one key, to one instance. Whatever it needs has been made. */
export interface Lane {
  key: Key
  url: string
  session: Session
  input: JsonObject
  budgets: Budget[]
}
