// Lists the contract's tools, and takes a call past its scope, its limit and its schema to its handler.
import { Ajv2020 } from 'ajv/dist/2020.js'
import formats from 'ajv-formats'
import { type Contract, isObject, type Json } from './contract.js'
import type { Key } from './fixtures.js'
import { countCall } from './limits.js'
import { asRefusal, Refusal, sentence } from './refusal.js'
import { handlers } from './tools.js'
import { markedResult } from './untrusted.js'

const ajv = new Ajv2020({ useDefaults: true })
formats.default(ajv)

export function listTools({ tools }: Contract): Json[] {
  return Object.entries(tools).map(([name, tool]) => ({
    name,
    title: tool.title,
    description: tool.description,
    inputSchema: tool.input,
    outputSchema: tool.output,
    annotations: {
      readOnlyHint: tool.kind === 'reading',
      destructiveHint: tool.destructive,
      idempotentHint: tool.idempotent,
      openWorldHint: tool.openWorld,
    },
  }))
}

export function callTool(contract: Contract, key: Key, { name, arguments: args = {} }: Json): Json {
  if (typeof name !== 'string' || !isObject(args)) throw new Refusal('invalid_params')
  const tool = contract.tools[name]
  const handler = handlers[name]
  if (!Object.hasOwn(handlers, name) || !tool || !handler) throw new Refusal('unknown_tool')
  try {
    const scope = tool.scopes.find((needed) => !key.scopes.includes(needed))
    if (scope) {
      throw new Refusal('insufficient_scope', { holder: 'key', scope, tool: name, remedy: 'Use a key that has it.' })
    }
    countCall(contract, key.budget, tool.kind)
    if (!ajv.validate(tool.input, args)) {
      throw new Refusal('invalid_arguments', { problems: ajv.errorsText(ajv.errors, { dataVar: 'arguments' }) })
    }
    return markedResult(handler(key, args as never), tool.untrusted)
  } catch (error) {
    const refusal = asRefusal(error)
    return {
      content: [{ type: 'text', text: sentence(contract, refusal) }],
      isError: true,
      _meta: { 'lintel/error': { code: refusal.code, retryAfter: refusal.data.retryAfter } },
    }
  }
}
