// The framework and the validator that Lintel is built on, and nothing else.
import type { IncomingMessage, RequestListener } from 'node:http'
import { Ajv } from 'ajv'
import { H3, HTTPError } from 'h3'
import { toNodeHandler } from 'h3/node'
import { echo, LONGEST_TEXT, listen, readJson } from './shared.js'

const isValid = new Ajv().compile<{ text: string }>({
  type: 'object',
  required: ['text'],
  properties: { text: { type: 'string', maxLength: LONGEST_TEXT } },
})

const app = new H3({ silent: true }).post('/mcp', async (event) => {
  const message = await readJson(event.runtime?.node?.req as IncomingMessage)
  const { id, params } = message as { id: number; params: { arguments: unknown } }
  if (!isValid(params.arguments)) throw new HTTPError({ status: 400 })
  return { jsonrpc: '2.0', id, result: echo(params.arguments) }
})

listen(toNodeHandler(app) as RequestListener)
