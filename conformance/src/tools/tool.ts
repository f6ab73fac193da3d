import type { DeclaredTool } from '../config/contract.js'
import type { Kind } from '../config/limit.js'
import type { JsonObject } from '../json.js'
import type { Validator } from './validator.js'
export interface ListedTool {
  name: string
  description?: string
  inputSchema?: JsonObject
  outputSchema?: JsonObject
  annotations?: { readOnlyHint?: boolean; destructiveHint?: boolean; idempotentHint?: boolean; openWorldHint?: boolean }
}

/** A tool as the contract declares it, with the gaps filled from `tools/list`. */
export interface Tool {
  name: string
  declared?: DeclaredTool
  listed?: ListedTool
  kind: Kind
  destructive: boolean
  openWorld: boolean
  /** People outside the test's account may see what it writes. That is assumed of a tool without an example. */
  isPublic: boolean
  /** An acting tool that is some resource's source. */
  makesResource: boolean
  ids: Record<string, string>
  input: JsonObject
  inputMistake: Validator
  output?: JsonObject
  example?: JsonObject
  /** The kit made the example up, so the server may well refuse it. */
  guessed: boolean
  /** It may be sent more than its example. */
  fuzz: boolean
  cost?: number
  /** It takes `maxCredits`. */
  takesCap: boolean
}

export const marksUntrusted = ({ declared }: Tool): boolean =>
  Boolean(declared?.untrusted?.length || declared?.untrustedText)
