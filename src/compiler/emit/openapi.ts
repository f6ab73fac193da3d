import type { Answer, Model } from '../model.js'
import { securityOf } from './callers.js'
import { withHeaders } from './openapi-headers.js'
import { componentSchemas, ref } from './openapi-schemas.js'
import { limitsInHeaders } from './page-headers.js'

const json = (schema: object): object => ({ 'application/json': { schema } })
const text = (description: string): object => ({ description, schema: { type: 'string' } })

/** The service's HTTP surface, as OpenAPI 3.1. The tools' own schemas are in `tools/list` and the contract. */
export function emitOpenApi(model: Model): object {
  const { rules, answers } = model
  const unavailable = refusals(answers.filter(({ code }) => code === 'unavailable'))
  const get = (operationId: string, summary: string, schema: object, others: object = {}): object => ({
    get: {
      operationId,
      summary,
      security: [],
      responses: withHeaders({ 200: { description: 'OK.', content: json(schema) }, ...others }),
    },
  })
  const security = securityOf(model)
  const document = { type: 'object', additionalProperties: true }
  return {
    openapi: '3.1.0',
    info: { title: rules.name, version: rules.version, description: 'A remote MCP server: stateless, and POST only.' },
    security: security.requirements,
    paths: {
      '/mcp': { post: mcpOperation(model) },
      '/health': get('getHealth', 'Whether the process is up.', ref('Health')),
      '/ready': get('getReady', 'Whether the database answers.', ref('Health'), unavailable),
      '/.well-known/lintel-contract.json': get('getContract', 'The contract, with the numbers in force.', document),
      '/.well-known/openapi.json': get('getOpenApi', 'This document.', document),
      ...(rules.files && { '/files/{token}': fileOperations(answers) }),
    },
    components: {
      securitySchemes: {
        bearer: {
          type: 'http',
          scheme: 'bearer',
          description: rules.http.oauth ? 'A key or an OAuth access token.' : 'A key.',
        },
        ...security.schemes,
      },
      schemas: componentSchemas(model),
    },
  }
}

function mcpOperation(model: Model): object {
  const { answers } = model
  const header = (name: string, description: string): object => ({ name, in: 'header', ...text(description) })
  return {
    operationId: 'postMcp',
    summary: 'Send a JSON-RPC message, or a batch of them.',
    parameters: [
      header('MCP-Protocol-Version', 'The protocol revision. Left out, it is 2025-03-26.'),
      header('Mcp-Method', "Under revision 2026-07-28: the body's method."),
      header('Mcp-Name', "Under revision 2026-07-28, for tools/call: the tool's name."),
    ],
    requestBody: { required: true, content: json({ oneOf: [ref('JsonRpcMessage'), ref('JsonRpcBatch')] }) },
    responses: withHeaders(
      {
        200: {
          description: "Any JSON-RPC answer, a tool's refusal included.",
          content: {
            ...json({ oneOf: [ref('JsonRpcResponse'), ref('JsonRpcBatchResponse')] }),
            'text/event-stream': {
              schema: { type: 'string', description: 'Progress notifications, then the answer.' },
            },
          },
        },
        202: { description: 'The body held no request, so there is no answer.' },
        ...refusals(answers.filter(({ routes }) => routes.includes('mcp'))),
      },
      limitsInHeaders(model).length > 0,
    ),
  }
}

function fileOperations(answers: readonly Answer[]): object {
  const onFiles = answers.filter(({ routes }) => routes.includes('files'))
  const onDownload = onFiles.filter(({ status = 0 }) => status === 404 || status >= 500)
  const content = { '*/*': { schema: { type: 'string', format: 'binary' } } }
  return {
    parameters: [
      { name: 'token', in: 'path', required: true, ...text('From a link that a tool gave. No key is needed.') },
    ],
    get: {
      operationId: 'getFile',
      summary: 'Download a file.',
      security: [],
      responses: withHeaders({ 200: { description: 'The file.', content }, ...refusals(onDownload) }),
    },
    put: {
      operationId: 'putFile',
      summary: 'Upload a file, once.',
      security: [],
      requestBody: { required: true, content },
      responses: withHeaders({ 204: { description: 'The file is stored.' }, ...refusals(onFiles) }),
    },
  }
}

function refusals(answers: readonly Answer[]): Record<number, object> {
  const statuses = new Set(answers.flatMap(({ status }) => (status && status !== 200 ? [status] : [])))
  const response = (status: number): object => {
    const codes = answers.filter((answer) => answer.status === status).map(({ code }) => `\`${code}\``)
    return {
      description: `Refused: ${codes.join(', ')}.`,
      content: json(ref('HttpRefusal')),
    }
  }
  return Object.fromEntries([...statuses].map((status) => [status, response(status)]))
}
