import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { BUILT_IN_CODES } from '../definition/codes.js'
import { RPC_CODES, STATUSES } from './http/reply.js'

const declared = parse(readFileSync(new URL('../../spec/sentences.yaml', import.meta.url), 'utf8'))

test('the runtime and the default sentences agree on codes, statuses and JSON-RPC codes', () => {
  expect([...BUILT_IN_CODES].sort()).toEqual(Object.keys(declared).sort())
  for (const [code, { status, rpc }] of Object.entries(declared)) {
    if (status !== 200) expect(STATUSES[code], code).toBe(status)
    expect(RPC_CODES[code], code).toBe(rpc)
  }
})
