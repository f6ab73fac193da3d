import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { compileDefinition } from './compile.js'
import { SpecError } from './diagnostics.js'
import { displayPath } from './source.js'
import { fixture, folderWith, PING, specFolder } from './test-support/project.js'

function mistakesOf(folder) {
  try {
    compileDefinition(folder)
    return ''
  } catch (error) {
    if (!(error instanceof SpecError)) throw error
    return error.message.replaceAll(`${displayPath(folder)}/`, '')
  }
}

test.each(readdirSync(fixture('mistakes')))('one run lists every mistake: %s', async (name) => {
  const folder = fixture(`mistakes/${name}`)
  await expect(`${mistakesOf(folder)}\n`).toMatchFileSnapshot(join(folder, 'expected.txt'))
})

test('a folder without a spec, and a file that is not UTF-8, name the cause', () => {
  expect(mistakesOf(join(folderWith({}), 'absent'))).toContain('not a folder')
  expect(mistakesOf(folderWith({ 'a.yaml': '# nothing yet\n' }))).toContain('holds no spec')
  for (const text of [Buffer.from('name: café', 'latin1'), Buffer.from('\ufeffname: a', 'utf16le')]) {
    expect(mistakesOf(folderWith({ 'a.yaml': text }))).toContain('Save it as UTF-8')
  }
})

test('broken YAML is reported where it breaks', () => {
  expect(mistakesOf(folderWith({ 'a.yaml': 'lintel: 1\nname: a: b\n' }))).toMatch(/^a\.yaml:2:7 This is not valid YAML/)
})

test.each([
  ['tools:\n  a:\n\tkind: reading\n', 'Line 3 has a tab'],
  ['lintel:\u00a01\nname: a\n', 'Line 1 has a no-break space'],
])('a character that looks like a space is named: %j', (text, cause) => {
  expect(mistakesOf(folderWith({ 'a.yaml': text }))).toContain(cause)
})

test('a pasted Markdown fence is one mistake, and is named', () => {
  const mistakes = mistakesOf(folderWith({ 'a.yaml': '```yaml\n# Notes\nlintel: 1\nname: a\ntools: {}\n```\n' }))
  expect(mistakes.trim().split('\n')).toEqual([expect.stringMatching(/^a\.yaml:1:1 .* Markdown fence/)])
})

test('specs that grow without bound are refused', () => {
  const levels = Array.from({ length: 30 }, (_, level) => level + 1)
  const aliases = ['x-0: &a0 [1]', ...levels.map((n) => `x-${n}: &a${n} [*a${n - 1}, *a${n - 1}]`)].join('\n')
  expect(mistakesOf(folderWith({ 'a.yaml': aliases }))).toContain('alias')
  expect(mistakesOf(folderWith({ 'a.yaml': `x-a: ${'['.repeat(300)}${']'.repeat(300)}` }))).toContain('nested')

  const pair = (n) => ({ prefixItems: [{ $ref: `#/schemas/s${n - 1}` }, { $ref: `#/schemas/s${n - 1}` }] })
  const schemas = { s0: { type: 'string' }, ...Object.fromEntries(levels.map((n) => [`s${n}`, pair(n)])) }
  expect(mistakesOf(specFolder({ schemas, tools: { ping: PING } }))).toContain('once inlined')
})

test('any value in any place gives a definition or diagnostics, never a crash', () => {
  const read = (file) => parse(readFileSync(fixture(file), 'utf8'))
  const specs = [
    { ...read('notes/server.yaml'), ...read('notes/tools.yaml') },
    read('awkward/spec.yaml'),
    read('priced/spec.yaml'),
  ]
  const pathsOf = (value, path = []) =>
    Object.entries(typeof value === 'object' && value ? value : {}).flatMap(([key, child]) => [
      [...path, key],
      ...pathsOf(child, [...path, key]),
    ])
  const places = specs.flatMap((spec) => pathsOf(spec).map((path) => ({ spec, path })))
  const values = [undefined, null, true, false, 0, 1.5, '', 'constructor', '/x', [], [null], ['a'], {}, { a: null }]
  const property = fc.property(fc.constantFrom(...places), fc.constantFrom(...values), ({ spec, path }, value) => {
    const changed = JSON.parse(JSON.stringify(spec))
    path.slice(0, -1).reduce((parent, key) => parent[key], changed)[path.at(-1)] = value
    expect(mistakesOf(folderWith({ 'spec.yaml': changed }))).not.toMatch(/\bundefined\b|\[object /)
  })
  fc.assert(property, { seed: 1, numRuns: 150 })
})

test.each([
  ['tools:\n  a:\n    description: Read: one\n', 'text that holds a colon, put it in quotes'],
  ['tools:\n  a:\n    input: { $ref: #/schemas/b }\n  c: {}\n', 'Put the $ref on line 3 in quotes'],
  ['version: 1.0\n', 'version must be text, not a number. If it is meant as text, put it in quotes.'],
  ['scopes: { read: Read things }\n', 'must be a map, not "Read things". Write { description: ... }.'],
  ['tools: { a: { paid: true } }\n', 'paid must be a map, not true. Write { price: ... } or { exampleCost: ... }.'],
])('a first attempt is told what to write: %j', (text, advice) => {
  expect(mistakesOf(folderWith({ 'a.yaml': text }))).toContain(advice)
})

test('a misspelt input is one mistake, whatever the example holds', () => {
  const ping = { ...PING, inputSchema: { properties: { a: { type: 'string' } } }, example: { a: 'b' } }
  expect(mistakesOf(specFolder({ tools: { ping } })).split('\n')).toEqual([
    expect.stringContaining('Did you mean input?'),
  ])
})

test('where a spec has scopes, an acting tool says which it needs, even if none', () => {
  const scopes = { read: { description: 'Read' } }
  const mistakes = (sections, more) =>
    mistakesOf(specFolder({ ...sections, tools: { ping: PING, wipe: { ...PING, kind: 'acting', ...more } } }))
  expect(mistakes({ scopes })).toMatch(
    /^spec\.yaml:7:3 tools\.wipe acts and names no scopes, .* write scopes: \[\] .*$/,
  )
  expect(mistakes({ scopes }, { scopes: [] })).toBe('')
  expect(mistakes({ scopes: {} })).toBe('')
  expect(mistakes({ scopes }, { scope: ['read'] }).split('\n')).toEqual([
    expect.stringContaining('Did you mean scopes?'),
  ])
})
