import { readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { stringify } from 'yaml'
import { compileDefinition } from '../compiler/compile.js'
import { generate } from '../compiler/generate.js'
import { folderWith } from '../compiler/test-support/project.js'
import { docsPages } from '../web/docs.js'
import { pathsUnder } from '../web/paths.js'
import { importTypeScript } from './import-typescript.js'

const fields = (count, field) => Object.fromEntries(Array.from({ length: count }, (_, index) => [`f${index}`, field]))
const tool = (number) => ({
  description: `Reads thing ${number}.`,
  kind: 'reading',
  upstream: 'api',
  request: `GET /things/${number}`,
  output: { properties: { [`own${number}`]: { type: 'integer' }, ...fields(4, { $ref: '#/schemas/user' }) } },
})
const spec = (maxLength) => ({
  lintel: 1,
  name: 'large',
  upstreams: { api: { url: 'https://api.example.com' } },
  schemas: { user: { properties: fields(12, { type: 'string', maxLength, description: 'A word. '.repeat(100) }) } },
  tools: Object.fromEntries(Array.from({ length: 15 }, (_, number) => [`get_${number}`, tool(number)])),
})

test('a large service is written without repeats, and loads as the very definition, again after a change', async () => {
  const root = folderWith({ 'spec/large/spec.yaml': '' })
  const output = join(root, 'generated/large')
  for (const maxLength of [3, 4]) {
    writeFileSync(join(root, 'spec/large/spec.yaml'), stringify(spec(maxLength)))
    await generate(root, 'large')
    const { definition, validators } = await importTypeScript(join(output, 'service.ts'), output)
    expect(JSON.stringify(definition.listing)).toBe(JSON.stringify(compileDefinition(join(root, 'spec/large')).listing))
    expect(definition.documents.contract).toEqual(JSON.parse(readFileSync(join(output, 'contract.json'), 'utf8')))
    expect(validators.get_14.output({ f3: { f11: 'four' } })).toBe(maxLength === 4)
  }
  const size = (file) => statSync(join(output, file)).size
  expect(size('listing.ts')).toBeLessThan(size('contract.json') / 10)
  expect(size('service.ts')).toBeLessThan(10_000)
})

test('long docs name every tool, and give each a page for its fields', () => {
  const definition = compileDefinition(folderWith({ 'spec.yaml': spec(3) }))
  const publicUrl = 'https://example.com/agents'
  const pages = docsPages({ definition, publicUrl, paths: pathsUnder(publicUrl) })
  const { markup } = pages(null).main
  expect(markup).toMatch(/id="tools-get_7">.*?Reads thing 7\..*?href="\/agents\/docs\?tool=get_7"/s)
  expect([markup.includes('own7'), pages('get_7').main.markup.includes('own7')]).toEqual([false, true])
  expect(pages('no_such_tool')).toBe(pages(null))
})
