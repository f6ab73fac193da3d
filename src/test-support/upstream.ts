import { once } from 'node:events'
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { pathToFileURL } from 'node:url'
import { afterAll } from 'vitest'
import { compileModel, definitionOf } from '../compiler/compile.js'
import { compileSchema } from '../compiler/schema/validator.js'

/** A service of a spec that is given as an object, with nothing generated. Call it where a file's hooks are declared. */
export function serviceOf(spec, handlers = {}) {
  const root = mkdtempSync(join(tmpdir(), 'lintel-upstream-'))
  afterAll(() => rmSync(root, { recursive: true }))
  for (const folder of ['spec/front', 'src/services/front/migrations'])
    mkdirSync(join(root, folder), { recursive: true })
  writeFileSync(join(root, 'spec/front/spec.yaml'), JSON.stringify({ lintel: 1, name: 'front', ...spec }))
  const model = compileModel(join(root, 'spec/front'))
  const validators = model.tools.map(({ name, input, checkedOutput }) => [
    name,
    {
      input: compileSchema(input, 'input').validate,
      output: checkedOutput ? compileSchema(checkedOutput, 'output').validate : null,
    },
  ])
  const generatedUrl = pathToFileURL(join(root, 'generated/front/service.ts')).href
  return { definition: definitionOf(model), validators: Object.fromEntries(validators), handlers, generatedUrl }
}

/** A reply for `api.answer`. An object is sent as JSON. */
export const replyWith =
  (status, body = '', headers = {}) =>
  (_request, response) => {
    const isJson = typeof body !== 'string' && !Buffer.isBuffer(body)
    response.writeHead(status, { ...(isJson && { 'content-type': 'application/json' }), ...headers })
    response.end(isJson ? JSON.stringify(body) : body)
  }

/** An API on loopback that notes each request, and answers as `answer` says at the time. */
export async function startApi() {
  const api = { requests: [], connections: 0, answer: replyWith(200, {}) }
  const server = createServer(async (request, response) => {
    const bytes = await buffer(request)
    const { method, url, headers } = request
    api.last = { method, url, headers, bytes, body: bytes.toString() }
    api.requests.push(api.last)
    api.answer(api.last, response)
  })
  server.on('connection', () => api.connections++)
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return Object.assign(api, {
    url: `http://127.0.0.1:${server.address().port}`,
    close() {
      server.closeAllConnections()
      return new Promise((resolve) => server.close(resolve))
    },
  })
}
