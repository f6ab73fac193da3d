import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { stringify } from 'yaml'
import { startApi } from '../../../test-support/upstream.js'
import {
  answering,
  documentWith,
  imported,
  importing,
  inPath,
  json,
  ref,
  text,
  variable,
} from '../../test-support/imports.js'
import { parseHeaders } from '../headers.js'
import { reportAsJson, reportAsText } from '../report.js'

const AS_CALLER = { headers: { 'X-Org': '{account.id}' } }
const Pet = { required: ['id', 'name'], properties: { id: { ...text, readOnly: true }, name: text } }
const PETS = documentWith(
  {
    '/pets': {
      get: { tags: ['Pet shop'], ...answering({ type: 'array', items: ref('Pet') }) },
      post: { operationId: 'addPet', requestBody: json(ref('Pet')), ...answering(ref('Pet')) },
    },
    '/pets/{petId}': {
      parameters: [inPath('petId')],
      get: answering(ref('Pet')),
      put: { requestBody: json(ref('Pet')) },
      delete: {},
      trace: {},
    },
  },
  { Pet },
  { servers: [{ url: 'https://{region}.example.com/v2/', variables: { region: { default: 'eu' } } }] },
)
const only = async (operation, path = '/a', method = 'post') =>
  Object.values((await imported(documentWith({ [path]: { [method]: operation } }))).tools)[0]

describe('a first import', () => {
  test('says which fields of a body with several forms go together, and shows one whole form', async () => {
    const form = (kind, field) => ({ required: ['kind', field], properties: { kind: { enum: [kind] }, [field]: text } })
    const tool = await only({
      summary: 'Add',
      requestBody: json({ oneOf: [form('cat', 'lives'), form('dog', 'trick')] }),
    })
    expect(tool.description).toBe(
      'Add. Send one of these sets of fields: (kind: "cat", lives) or (kind: "dog", trick).',
    )
    expect(tool.example).toEqual({ kind: 'cat', lives: 'example' })
  })

  test("keeps a multipart file's type", async () => {
    const schema = { properties: { logo: { ...text, format: 'binary' } } }
    const content = { 'multipart/form-data': { schema, encoding: { logo: { contentType: 'image/png, image/gif' } } } }
    const { send } = await only({ requestBody: { content } })
    expect(send).toEqual({ logo: { in: 'body', encoding: 'base64', fileType: 'image/png' } })
  })

  test('turns the RateLimit headers on', async () => {
    expect((await imported(PETS)).http).toEqual({ rateLimitHeaders: true })
  })

  test('gives kinds and scopes from the method, and writes each schema once', async () => {
    const { tools, schemas, upstreams, resources, outcome } = await imported(PETS)
    expect(upstreams).toEqual({ api: { url: variable('UPSTREAM_URL'), untrusted: true } })
    expect(tools).toMatchObject({
      list_pets: { request: 'GET /pets', kind: 'reading', scopes: ['read'], replyAs: 'items' },
      add_pet: {
        kind: 'acting',
        scopes: ['write'],
        input: { $ref: '#/schemas/PetInput' },
        example: { name: 'example' },
      },
      replace_pet: { idempotent: true, input: { $ref: '#/schemas/PetInput', required: ['petId'] } },
      delete_pet: { destructive: true, idempotent: true },
    })
    expect(schemas).toEqual({
      Pet: { type: 'object', properties: { id: text, name: text } },
      PetInput: { type: 'object', required: ['name'], properties: { name: text } },
    })
    expect(resources).toBeUndefined()
    const report = reportAsText(outcome)
    expect(report).toContain('every account will see the same data')
    expect(report).toContain('UPSTREAM_URL=https://eu.example.com/v2 ')
    expect(report).toMatch(/must end .* in \/v2\./)
    expect(report).toMatch(/5 imported tools: \d+ kB/)
    expect(report).not.toContain('more than agents handle')
    expect(JSON.parse(reportAsJson(outcome))).toEqual({
      tools: expect.arrayContaining([{ name: 'get_pet', method: 'GET', path: '/pets/{petId}' }]),
      skipped: [{ method: 'TRACE', path: '/pets/{petId}', reason: 'Lintel does not send TRACE requests.' }],
    })
  })

  test('makes resources of ids where a header names the caller', async () => {
    const { tools, resources, outcome } = await imported(
      documentWith(
        {
          ...PETS.paths,
          '/visits': {
            post: {
              requestBody: json({ required: ['pet_id'], properties: { pet_id: text, otherPetId: text } }),
              ...answering({ properties: { data: { properties: { visit_id: { type: 'number' } } } } }),
            },
          },
          '/visits/{id}.json': { get: { parameters: [inPath('id', { type: 'number' })] } },
          '/reports/{period}': { get: { parameters: [inPath('period')] } },
        },
        { Pet },
      ),
      AS_CALLER,
    )
    expect(resources).toEqual({
      pet: { ownedBy: 'upstream', source: { tool: 'add_pet', at: '/id' }, read: 'get_pet', remove: 'delete_pet' },
      visit: { ownedBy: 'upstream', source: { tool: 'create_visit', at: '/data/visit_id' }, read: 'get_visit' },
    })
    expect(tools.replace_pet.ids).toEqual({ '/petId': 'pet' })
    expect(tools.create_visit.ids).toEqual({ '/pet_id': 'pet' })
    expect(reportAsText(outcome)).not.toContain('same data')
  })

  test('gives short names that differ, and says when there are too many', async () => {
    const ids = ['getUserByID', 'getUserByID', 'repos/list-for-org', 'findUsingGET_1', '获取', '2fa', 'very'.repeat(30)]
    const paths = Array.from({ length: 41 }, (_, at) => [`/v1/area${at}/items`, { get: { operationId: ids[at] } }])
    const { tools, outcome } = await imported(documentWith(Object.fromEntries(paths)))
    expect(Object.keys(tools).slice(0, 7)).toEqual([
      ...['get_user_by_id', 'list_area1_items', 'repos_list_for_org', 'find', 'list_area4_items', 'op_2fa'],
      'very'.repeat(12),
    ])
    expect(reportAsText(outcome)).toContain('more than agents handle well')
  })

  test('takes only what is selected, and names a label that the document lacks', async () => {
    const selecting = (only, tags) => imported(PETS, { selection: { only, tags } })
    const { tools } = await selecting(['addPet', 'DELETE /pets/{petId}'], ['pet shop'])
    expect(Object.keys(tools)).toEqual(['list_pets', 'add_pet', 'delete_pet'])
    await expect(selecting(['addPets'], [])).rejects.toThrow('Did you mean addPet?')
    await expect(selecting([], ['cats'])).rejects.toThrow('Its tags are: Pet shop.')
  })

  test('skips an operation on another server or with a lost parameter, and no other', async () => {
    const { tools, outcome } = await imported({
      ...PETS,
      paths: {
        '/a': { get: {}, put: { servers: [{ url: 'https://files.example.com' }] } },
        '/b': {
          get: { parameters: [{ $ref: '#/nowhere' }] },
          put: { servers: [{ url: 'https://eu.example.com/v2/beta' }] },
        },
        '/c': { get: { parameters: [null, 5], responses: 'none', requestBody: [] } },
      },
    })
    expect(Object.values(tools).map(({ request }) => request)).toEqual(['GET /a', 'PUT /beta/b', 'GET /c'])
    expect(outcome.skipped.map(({ reason }) => reason)).toEqual([
      expect.stringContaining('another server, https://files.example.com'),
      'Its reference to #/nowhere cannot be followed.',
    ])
  })
})

describe('credentials', () => {
  const names = ['x_org', 'Authorization', 'Host', 'Accept', 'X-Forwarded-For', 'X-Key', 'X-Trace']
  const secured = documentWith({ '/a': { get: { parameters: names.map((name) => ({ name, in: 'header' })) } } })
  secured.components.securitySchemes = { key: { type: 'apiKey', in: 'header', name: 'X-Key' } }

  test("are never an agent's input, and the one that the API wants is named", async () => {
    const { tools, outcome } = await imported(secured, AS_CALLER)
    expect(tools.get_a.send).toEqual({ 'X-Trace': 'header' })
    expect(Object.keys(tools.get_a.input.properties)).toEqual(['X-Trace'])
    expect(reportAsText(outcome)).toContain(`--header 'X-Key: ${variable('UPSTREAM_KEY')}'`)
  })

  test('that are spelt out are announced, and are in one file only', async () => {
    const project = importing()
    const report = reportAsText(await project.run(secured, { headers: { 'x-key': 'hunter2' } }))
    expect(report).toContain('the value of x-key looks like a secret')
    expect(report).not.toMatch(/hunter2|wants a credential/)
    expect(Object.values(project.files()).filter((file) => file.includes('hunter2'))).toHaveLength(1)
  })

  test("are out of a document's reach", async () => {
    const parameters = [{ name: 'k', in: 'query', required: true, schema: { enum: [variable('SECRET')] } }]
    const tool = await only({ parameters }, `/a/${variable('SECRET')}/{credential}`, 'get')
    expect(tool.request).toBe('GET /a/%24{SECRET}/{credential}')
    expect(tool.send).toBeUndefined()
    expect(tool.input.required).toEqual(['SECRET', 'credential', 'k'])
  })

  test.each([
    [['X-Key'], "must be 'NAME: VALUE'"],
    [['Authorization: Bearer '], 'single quotes'],
    [['A: 1', 'a: 2'], 'twice'],
    [['A: {acount.id}'], 'unknown placeholder'],
    [['A: 1\nB: 2'], 'one line'],
    [['Content-Length: 2'], 'writes itself'],
  ])('--header %j is refused', (headers, problem) => expect(() => parseHeaders(headers)).toThrow(problem))
})

describe('requests and replies', () => {
  test('names that clash or that clients reject are changed, and sent as they were', async () => {
    const parameters = [
      inPath('id'),
      ...['id', '$top', 'sent<', 'sent>'].map((name) => ({ name, in: 'query', schema: text })),
    ]
    const body = JSON.parse('{ "properties": { "id": {}, "__proto__": {} } }')
    const { send } = await only({ parameters, requestBody: json(body) }, '/a/{id}')
    expect(send).toEqual({
      query_id: { in: 'query', name: 'id' },
      top: { in: 'query', name: '$top' },
      sent_below: { in: 'query', name: 'sent<' },
      sent_above: { in: 'query', name: 'sent>' },
      body_id: { in: 'body', name: 'id' },
      proto: { in: 'body', name: '__proto__' },
    })
  })

  test.each([
    ['application/json', { type: 'array', items: text }, undefined, 'whole-body', 'array'],
    ['application/json', { additionalProperties: text }, undefined, 'whole-body', 'object'],
    ['application/xml', Pet, 'application/xml', 'whole-body', 'string'],
    ['image/*', {}, 'application/octet-stream', { in: 'whole-body', encoding: 'base64' }, 'string'],
  ])('a body of %s that has no fields is one input', async (type, schema, contentType, body, inputType) => {
    const tool = await only({ requestBody: { required: true, content: { [type]: { schema } } } })
    expect(tool.contentType).toBe(contentType)
    expect(tool).toMatchObject({
      send: { body },
      input: { required: ['body'], properties: { body: { type: inputType } } },
    })
  })

  test('successes are merged, and one that is not JSON leaves the reply as it is', async () => {
    const [done, queued] = ['id', 'job'].map((field) => json({ required: [field], properties: { [field]: text } }))
    const { output } = await only({ responses: { 200: done, 202: queued, 204: {}, default: json(Pet) } })
    expect(output).toEqual({ type: 'object', properties: { id: text, job: text } })
    expect((await only({ responses: { 200: done, 206: { content: { 'text/csv': {} } } } })).output).toBeUndefined()
    expect(
      await only({ responses: { 200: { content: { 'application/vnd.a+json': { schema: { type: 'integer' } } } } } }),
    ).toMatchObject({
      replyAs: 'value',
      send: { Accept: { in: 'header', value: 'application/vnd.a+json' } },
    })
  })

  test('what tools repeat without a name is shared too', async () => {
    const parameters = [{ name: 'page', in: 'query', description: 'Which page. '.repeat(20), schema: text }]
    const get = { parameters, ...answering({ properties: { a: { ...text, description: 'Long. '.repeat(30) } } }) }
    const { tools, schemas } = await imported(documentWith({ '/a': { get }, '/b': { get }, '/c': { get } }))
    expect(Object.keys(schemas).sort()).toEqual(['get_a.page', 'get_a.reply'])
    expect(tools.get_c.output).toEqual({ $ref: '#/schemas/get_a.reply' })
  })

  test('a rule for which no example can be made is given up, and the tool stays', async () => {
    const code = { type: 'string', pattern: '^(?=b)a$', description: 'A code.' }
    const { input } = await only({
      requestBody: json({ required: ['code'], properties: { code, n: { type: 'number', minimum: 1 } } }),
    })
    expect(input.properties).toEqual({
      code: { type: 'string', description: 'A code.' },
      n: { type: 'number', minimum: 1 },
    })
  })
})

describe('files', () => {
  const referring = (reference) =>
    documentWith({ '/a': { get: answering({ properties: { b: { $ref: reference } } }) } })

  test('beside the document are followed, in circles too', async () => {
    const project = importing({
      'api.yaml': { ...documentWith({ '/a': { $ref: 'paths/a b.yaml' } }, { Pet }), openapi: 3.1 },
      'paths/a b.yaml': { get: answering({ $ref: '../node.json#/Node' }) },
      'node.json': `\ufeff${JSON.stringify({ Node: { properties: { next: { $ref: '#/Node' }, pet: { $ref: 'api.yaml#/components/schemas/Pet' } } } })}`,
    })
    await project.importFile('api.yaml')
    expect(project.spec().schemas.Node.properties).toEqual({
      next: { $ref: '#/schemas/Node' },
      pet: { $ref: '#/schemas/Pet' },
    })
  })

  test('that are remote or outside its folder are not read, and that is said', async () => {
    const api = await startApi()
    const project = importing({
      'private.yaml': { properties: { hunter2: text } },
      'docs/up.yaml': referring('../private.yaml'),
      'docs/linked.yaml': referring('link.yaml'),
      'docs/remote.yaml': referring(`${api.url}/pet.json`),
      'docs/lost.yaml': referring('missing.yaml'),
    })
    symlinkSync(join(project.root, 'private.yaml'), join(project.root, 'docs/link.yaml'))
    const reasons = { up: 'is outside', linked: 'is outside', remote: 'is remote', lost: 'does not exist' }
    for (const [name, reason] of Object.entries(reasons)) {
      expect(reportAsText(await project.importFile(`docs/${name}.yaml`))).toContain(reason)
      expect(project.spec().tools.get_a.output.properties).toEqual({ b: {} })
    }
    await api.close()
    expect(api.connections).toBe(0)
  })

  test('give the same spec however they were saved', async () => {
    const clean = importing({ 'api.yaml': PETS })
    await clean.importFile('api.yaml')
    const windows = `\ufeff${stringify(PETS).replaceAll('\n', '\r\n')}`
    for (const saved of [windows, Buffer.from(windows, 'utf16le'), `\ufeff${JSON.stringify(PETS)}`]) {
      const project = importing({ 'api.txt': saved })
      await project.importFile('api.txt')
      expect(project.files()).toEqual(clean.files())
    }
  })

  const levels = Array.from({ length: 12 }, (_, at) => `a${at + 1}: &a${at + 1} [${Array(9).fill(`*a${at}`)}]`)
  test.each([
    ['is not an OpenAPI document', '<html></html>'],
    ['is not an OpenAPI document', ''],
    ['has the version 1.2', 'swagger: "1.2"'],
    ['is not valid JSON', '{ "openapi": "3.0.0", "paths": {'],
    ['is not valid YAML', 'openapi: 3.0.0\n  paths: : x'],
    ['is not UTF-8', Buffer.from([0x61, 0xe9, 0x61])],
    ['aliases', ['openapi: 3.0.0', 'a0: &a0 [1]', ...levels].join('\n')],
    ['holds itself', 'openapi: 3.0.0\npaths: &a { /a: *a }'],
    ['nothing to import', 'openapi: 3.1.0\nwebhooks: {}'],
  ])('of no use are refused, and nothing is written: %s', async (problem, content) => {
    const project = importing({ 'api.yaml': content })
    await expect(project.importFile('api.yaml')).rejects.toThrow(problem)
    expect(project.files).toThrow('ENOENT')
  })
})
