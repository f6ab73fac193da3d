import type { Answer, Model } from '../model.js'

export const ref = (name: string): object => ({ $ref: `#/components/schemas/${name}` })

const TEXT = { type: 'string' }
const VERSION = { type: 'string', const: '2.0' }
const ID = { type: ['string', 'integer'] }
const OPEN_OBJECT = { type: 'object', additionalProperties: true }
const RETRY_AFTER = { type: 'integer', minimum: 0, description: 'The seconds to wait before trying again.' }

function object(required: Record<string, object>, optional: Record<string, object> = {}): object {
  return { type: 'object', required: Object.keys(required), properties: { ...required, ...optional } }
}

const CHARGE = {
  description: 'What a paid call was charged, and in which request.',
  ...object({ credits: { type: 'integer', minimum: 0 }, requestId: TEXT }),
}

const closed = (schema: object, description: string): object => ({
  description,
  ...schema,
  additionalProperties: false,
})

/** The bodies that the service takes and gives. */
export function componentSchemas({ answers, rules }: Model): Record<string, object> {
  const codes = (keep: (answer: Answer) => boolean): object => ({
    ...TEXT,
    enum: answers.filter(keep).map(({ code }) => code),
  })
  const ofLimits = {
    limit: { ...TEXT, description: 'The name of the limit that was reached.' },
    ...(rules.limits.some(({ upgradeUrl }) => upgradeUrl) && {
      upgradeUrl: { ...TEXT, description: "Where the account's owner can get more." },
    }),
  }
  const details = {
    retryAfter: RETRY_AFTER,
    ...ofLimits,
    supported: { type: 'array', items: TEXT, description: 'The protocol revisions that the server speaks.' },
    requested: TEXT,
  }
  const error = (code: object): object =>
    object({ code: { type: 'integer' }, message: TEXT, data: closed(object({ code }, details), 'Branch on `code`.') })
  const modern = { resultType: { ...TEXT, description: 'Under revision 2026-07-28 only.' } }
  const doubt = Object.values(rules.tools).some(({ upstream }) => upstream) && {
    mayHaveHappened: { type: 'boolean', description: 'The call reached another service, and its outcome is unknown.' },
  }
  const refusal = object(
    { code: codes(({ toolError }) => toolError) },
    { retryAfter: RETRY_AFTER, ...ofLimits, ...doubt },
  )
  const isPaid = Object.values(rules.tools).some(({ paid }) => paid)
  const meta = { ...OPEN_OBJECT, ...(isPaid && { properties: { 'lintel/charge': CHARGE } }) }

  return {
    JsonRpcMessage: {
      description: 'A request, or without `id` a notification.',
      ...object({ jsonrpc: VERSION, method: TEXT }, { id: ID, params: OPEN_OBJECT }),
    },
    JsonRpcBatch: { type: 'array', minItems: 1, maxItems: rules.http.maxBatch, items: ref('JsonRpcMessage') },
    JsonRpcResult: closed(
      object({ jsonrpc: VERSION, id: ID, result: { anyOf: [ref('ToolResult'), ref('ToolError'), OPEN_OBJECT] } }),
      'The answer to a request. A tool that refuses answers this way too.',
    ),
    JsonRpcError: closed(
      object({ jsonrpc: VERSION, id: ID, error: error(codes(({ status }) => status !== undefined)) }),
      'A request that could not be run.',
    ),
    JsonRpcResponse: { oneOf: [ref('JsonRpcResult'), ref('JsonRpcError')] },
    JsonRpcBatchResponse: { type: 'array', minItems: 1, items: ref('JsonRpcResponse') },
    ToolResult: {
      description: 'A call that succeeded. `structuredContent` fits the output schema in `tools/list`.',
      ...object(
        { content: { type: 'array', items: { ...object({ type: TEXT }), additionalProperties: true } } },
        { structuredContent: OPEN_OBJECT, isError: { type: 'boolean', const: false }, _meta: meta, ...modern },
      ),
    },
    ToolError: closed(
      object(
        {
          content: { type: 'array', minItems: 1, items: object({ type: { ...TEXT, const: 'text' }, text: TEXT }) },
          isError: { type: 'boolean', const: true },
          _meta: { ...object({ 'lintel/error': refusal }), additionalProperties: true },
        },
        modern,
      ),
      'A call that was refused or failed. The text says why, and what to change.',
    ),
    HttpRefusal: closed(
      object(
        { jsonrpc: VERSION, error: error(codes(({ status }) => status !== undefined && status !== 200)) },
        { id: ID },
      ),
      'The body of every refusal. `error.code` is the HTTP status, unless JSON-RPC or MCP prescribes a code.',
    ),
    Health: closed(object({ ok: { type: 'boolean', const: true }, service: TEXT }), 'The service is up.'),
  }
}
