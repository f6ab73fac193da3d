import { expect, test } from 'vitest'
import { BUILT_IN_CODES, LIMIT_CODES, UPSTREAM_CODES } from '../definition/codes.js'
import { compileDefinition } from './compile.js'
import { BUILT_INS } from './language.js'
import { fixture } from './test-support/project.js'

test('the type of the built-in codes lists those of the default sentences', () => {
  expect([...BUILT_IN_CODES, ...UPSTREAM_CODES, ...LIMIT_CODES].sort()).toEqual(Object.keys(BUILT_INS).sort())
})

test('a definition has the status and the JSON-RPC code of every refusal', () => {
  const { numbers, sentences } = compileDefinition(fixture('notes'))
  expect(Object.keys(numbers)).toEqual(Object.keys(sentences))
  expect(numbers).toMatchObject({
    rate_limited: { status: 429, rpc: 429 },
    malformed_json: { status: 400, rpc: -32700 },
    method_not_found: { status: 404, rpc: -32601 },
    unknown_tool: { rpc: -32602 },
    internal: { status: 500, rpc: 500 },
    not_found: { status: 422, rpc: 422 },
    not_an_image: { status: 422, rpc: 422 },
  })
})
