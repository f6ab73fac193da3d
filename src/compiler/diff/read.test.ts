import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'
import { serveJsonPages } from '../../test-support/json-pages.js'
import { compileDefinition } from '../compile.js'
import { fixture, folderWith } from '../test-support/project.js'
import { compareContracts } from './compare.js'
import { readContract } from './read.js'

test('one file of a spec is not taken for a contract', async () => {
  const folder = fileURLToPath(new URL('../../test-support/project/spec/notes', import.meta.url))
  await expect(readContract(`${folder}/notes.yaml`)).rejects.toThrow(`Give its folder, ${folder}.`)
})

test.each([
  ['', 'root'],
  ['/mcp', 'root'],
  ['/agents', 'mounted'],
  ['/agents/mcp/', 'mounted'],
  ['/agents/.well-known/lintel-contract.json', 'mounted'],
  ['/contracts/latest', 'stored'],
])('the URL with the path %j gives the %s contract', async (path, name) => {
  const origin = await serveJsonPages({
    '/.well-known/lintel-contract.json': { lintel: 1, name: 'root' },
    '/agents/.well-known/lintel-contract.json': { lintel: 1, name: 'mounted' },
    '/contracts/latest': { lintel: 1, name: 'stored' },
  })
  expect((await readContract(origin + path)).name).toBe(name)
})

const { contract } = compileDefinition(fixture('notes')).documents

function withOverlay(overlay) {
  const folder = folderWith({ 'contract.json': JSON.stringify(contract), 'staging.yaml': overlay })
  return [join(folder, 'contract.json'), { overlay: join(folder, 'staging.yaml') }]
}

test('an overlay makes of a contract file what it makes of its spec', async () => {
  const limits = Object.fromEntries(Object.keys(contract.limits).map((name) => [name, { window: '2s' }]))
  limits.added = { counts: 'calls', per: 'key', max: 50, period: 'day' }
  const [file, options] = withOverlay(
    JSON.stringify({ limits, http: { maxBodyBytes: '9 KiB', maxBatch: 9, maxDepth: 19 } }),
  )
  const served = compileDefinition(fixture('notes'), options).documents.contract

  expect(compareContracts(await readContract(file), served).some(({ breaking }) => breaking)).toBe(true)
  for (const side of [file, fixture('notes')])
    expect(compareContracts(await readContract(side, options), served)).toEqual([])
})

test.each([
  ['\ntools: {}', /staging.yaml:2:1 tools cannot be in an overlay/],
  ['limits:\n  mistyped: { window: 2s }', /staging.yaml:2:3 limits.mistyped has no counts/],
  ['limits:\n  new: { counts: calls, per: key, window: 2s, max: { fre: 5 } }', /staging.yaml:2:\d+ .*fre/],
  ['limits: 5', /staging.yaml:1:1 limits/],
  ['http:\n  maxBatch: many', /staging.yaml:2:3 http.maxBatch must be a whole number/],
])('the overlay %j is refused over a contract file, at its line', async (overlay, message) => {
  await expect(readContract(...withOverlay(overlay))).rejects.toThrow(message)
})
