import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { Ajv2020 } from 'ajv/dist/2020.js'
import { describe, expect, test } from 'vitest'
import { parse } from 'yaml'
import { compileDefinition } from './compile.js'
import { LANGUAGE } from './language.js'
import { specHash } from './spec-hash.js'
import { fixture, folderWith, PING, REPOSITORY, specFolder } from './test-support/project.js'

const NOTES = fixture('notes')
const notes = compileDefinition(NOTES)
const [server, tools] = ['server', 'tools'].map((name) => readFileSync(join(NOTES, `${name}.yaml`), 'utf8'))

describe('a definition', () => {
  test('has every value worked out', () => {
    expect(notes.http).toMatchObject({ maxBodyBytes: 262144, maxBatch: 10, storeTimeoutMs: 2500, oauth: true })
    expect(notes.scopes.admin.implies).toEqual(['notes:write', 'notes:read'])
    expect(notes.credits).toEqual({ replayMs: 86_400_000, holdGraceMs: 10_000 })
    expect(notes.files).toMatchObject({ maxBytes: 2 * 2 ** 20, quotaBytes: 500 * 2 ** 20, uploadLifetimeMs: 900_000 })
    expect(notes.tools.get_note).toMatchObject({ timeoutMs: 30_000, untrusted: ['/text', '/tags/*'] })
    expect(notes.tools.translate_note).toMatchObject({ timeoutMs: 120_000, paid: true })
    expect(notes.sentences.not_an_image).toBe('That is not an image. Send a PNG of at most 2 MiB.')
    expect(notes.limits).toMatchObject([
      {
        meter: { kind: 'sliding', windowMs: 60_000 },
        refusal: 'http',
        tools: [],
        wording: { counts: 'messages', per: 'key', window: 'minute' },
      },
      {
        refusal: 'tool-error',
        tools: ['create_note', 'translate_note'],
        wording: { counts: 'acting calls', countsOne: 'acting call' },
      },
      {
        meter: { kind: 'calendar', period: 'month' },
        tools: ['get_note', 'create_note', 'translate_note'],
        rememberMs: null,
      },
      { rememberMs: 900_000, wording: { per: 'address' } },
    ])
  })

  test.each([
    ['500ms', 500],
    ['1.5s', 1500],
    ['2 min', 120_000],
    ['1 hour', 3_600_000],
    ['1d', 86_400_000],
  ])('reads %s', (toolTimeout, ms) => {
    expect(compileDefinition(specFolder({ toolTimeout })).tools.ping.timeoutMs).toBe(ms)
  })

  test("publishes a contract that fits the kit's schema", () => {
    const schema = JSON.parse(readFileSync(join(REPOSITORY, 'conformance/schema/contract.schema.json'), 'utf8'))
    const validate = new Ajv2020({ strict: false }).compile(schema)
    for (const folder of [NOTES, fixture('awkward'), specFolder({})]) {
      validate(compileDefinition(folder).documents.contract)
      expect(validate.errors).toBeNull()
    }
  })
})

describe('the same spec, saved another way', () => {
  test.each([
    ['with a BOM and CRLF', { 'a.yaml': `\ufeff${server}${tools}`.replaceAll('\n', '\r\n') }],
    ['in other files, with comments', { 'z.YML': `# note\n${server}`, 'a.yml': `${tools}\n# end`, 'empty.yaml': '' }],
    ['with CR alone', { 'a.yaml': (server + tools).replaceAll('\n', '\r') }],
    ['as two documents', { 'a.yaml': `---\n${server}---\n${tools}---\n` }],
    ['beside other files', { 'a.yaml': server + tools, 'README.md': 'a: b', '.#a.yaml': ':', 'old/a.yaml': server }],
    ['with x- keys', { 'a.yaml': `x-a: 1\n${server}`, 'b.yaml': `x-a: 2\n${tools}  x-draft: {}\nlimits:\n` }],
  ])('%s, gives the same definition and hash', (_, files) => {
    const folder = folderWith(files)
    expect({ ...compileDefinition(folder), folder: 'notes' }).toEqual(notes)
    expect(specHash(folder)).toBe(notes.specHash)
  })

  test('with merge keys, gives the merged tool', () => {
    const text =
      'lintel: 1\nname: a\nx-base: &base { kind: acting, description: A. }\ntools:\n  a: { <<: *base, description: B. }'
    expect(compileDefinition(folderWith({ 'a.yaml': text })).listing).toMatchObject([
      { description: 'B.', annotations: { readOnlyHint: false } },
    ])
  })

  test('with one number changed, gives another hash', () => {
    expect(specHash(folderWith({ 'a.yaml': server.replace('max: 120', 'max: 121') + tools }))).not.toBe(notes.specHash)
  })
})

describe('an overlay', () => {
  const overlaid = (overlay) =>
    compileDefinition(NOTES, { overlay: join(folderWith({ 'over.yaml': overlay }), 'over.yaml') })

  test('changes fields, and all that is published shows them', () => {
    const { limits, sentences, documents, specHash } = overlaid({
      http: { maxBodyBytes: '1 MiB' },
      limits: {
        'key-messages': { max: 77 },
        'acting-calls': { max: { free: 3 } },
        monthly: { window: '5s' },
        added: { counts: 'calls', per: 'key', max: 1, period: 'day' },
      },
    })
    expect(limits).toMatchObject([
      { max: 77, meter: { windowMs: 60_000 } },
      { max: { free: 3, pro: 200 } },
      { meter: { kind: 'sliding', windowMs: 5000 } },
      { name: 'connections' },
      { name: 'added' },
    ])
    expect(sentences.body_too_large).toContain('1 MiB')
    expect(documents.contract.limits['key-messages'].max).toBe(77)
    expect(documents.limitsPage).toContain('77 per minute')
    expect(specHash).toBe(notes.specHash)
  })

  test('is checked like the spec, at its own lines', () => {
    expect(() => overlaid('limits:\n  key-messages:\n    max: 5\n')).toThrow(
      /over\.yaml:3:5 .* below the maxBatch of 10/,
    )
    expect(() => overlaid('limits:\n  key-mesages: { max: 50 }\n')).toThrow(/over\.yaml:2:3 .* has no counts/)
    expect(() => overlaid({ tools: { ping: PING } })).toThrow(/over\.yaml:1:1 tools cannot be in an overlay/)
    expect(() => compileDefinition(NOTES, { overlay: 'absent.yaml' })).toThrow(/absent\.yaml:1:1 .* cannot be read/)
  })
})

test("the language's schema is valid, and an editor can use it on each file alone", () => {
  const validate = new Ajv2020({ keywords: ['patternErrorMessage'], strictTypes: false }).compile(LANGUAGE)
  expect([server, tools].map((text) => validate(parse(text)))).toEqual([true, true])
  expect(validate({ tool: {} })).toBe(false)
})
