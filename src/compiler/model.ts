import type { Definition } from '../definition/definition.js'
import type { Schema } from './json-schema.js'
import type { CompiledSchema } from './schema/validator.js'
import type { ErrorSpec, Spec, ToolSpec } from './spec.js'

/** A checked spec with everything worked out. Emitters only print it. */
export interface Model {
  spec: Spec
  rules: Omit<Definition, 'documents'>
  tools: ToolModel[]
  /** Only what this service can answer. */
  answers: Answer[]
}

export interface ToolModel extends ToolSpec {
  name: string
  idempotent: boolean
  paid?: { price?: number; metered?: boolean; exampleCost: number }
  /** As enforced. */
  input: Schema
  output?: Schema
  /** What the output's validator is made from. */
  checkedOutput?: Schema
  inputValidator: CompiledSchema
  inputAsWritten?: Schema
  published: { input: Schema; output?: Schema }
}

export interface Answer extends ErrorSpec {
  code: string
  declared: boolean
  /** The status with which it is an HTTP refusal, if it can be one. */
  status?: number
  /** The JSON-RPC error code, where that is not the status. */
  rpc?: number
  toolError: boolean
  /** Whether `/mcp` gives it, and whether `/files/*` does. */
  routes: readonly ('mcp' | 'files')[]
}
