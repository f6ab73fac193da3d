import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { answering, documentWith, importing, inPath, json, ref, text, variable } from '../test-support/imports.js'
import { hasFailed, reportAsText } from './report.js'

const NO_DRIFT = { added: [], changed: [], removed: [] }
const AS_CALLER = { headers: { 'X-Org': '{account.id}' } }
const query = (name) => ({ name, in: 'query', schema: { type: 'integer' } })

function pets(change = () => {}) {
  const document = documentWith(
    {
      '/pets': {
        get: { summary: 'List pets', tags: ['a'], parameters: [query('limit')] },
        post: { summary: 'Add a pet', requestBody: json({ properties: { name: text } }), ...answering(ref('Pet')) },
      },
      '/pets/{id}': { parameters: [inPath('id')], get: { summary: 'Get a pet', ...answering(ref('Pet')) } },
    },
    { Pet: { properties: { id: text } } },
  )
  change(document)
  return document
}

async function afterFirst(options) {
  const project = importing()
  await project.run(pets(), options)
  const drift = async (document) => (await project.run(document, { check: true })).drift
  return { ...project, drift }
}

describe('a second import', () => {
  test('of the same source changes nothing, and keeps the headers', async () => {
    const project = await afterFirst(AS_CALLER)
    const before = project.files()
    expect((await project.run(pets())).written).toEqual([])
    expect(project.files()).toEqual(before)
  })

  test("brings the source's changes in around the author's edits and comments", async () => {
    const project = await afterFirst()
    project.edit('tools.yaml', 'description: List pets', '# Ours.\n    description: Our pets # Short.')
    project.edit('tools.yaml', 'limit: { type: integer }', 'limit: { type: integer, maximum: 50 }')
    project.edit('server.yaml', 'max: 100', 'max: 70')
    const changed = pets(({ paths, components }) => {
      Object.assign(paths['/pets'].get, { summary: 'All pets', parameters: [query('limit'), query('page')] })
      paths['/pets'].post.summary = 'Add one pet'
      paths['/owners'] = { get: {} }
      components.schemas.Pet.properties.age = text
    })
    expect((await project.run(changed)).conflicts).toEqual(['tools.list_pets.description'])
    const { tools, schemas, limits } = project.spec()
    expect(tools.list_pets.input.properties).toEqual({
      limit: { type: 'integer', maximum: 50 },
      page: { type: 'integer' },
    })
    expect(project.read('tools.yaml')).toContain('# Ours.\n    description: Our pets # Short.')
    expect(tools.create_pet.description).toBe('Add one pet')
    expect(tools.list_owners.request).toBe('GET /owners')
    expect(Object.keys(schemas.Pet.properties)).toEqual(['id', 'age'])
    expect(limits['key-messages'].max).toBe(70)
    expect(await project.drift(changed)).toEqual(NO_DRIFT)
  })

  test('follows a tool that was renamed and moved, and leaves a deleted one out', async () => {
    const project = await afterFirst(AS_CALLER)
    const [, tool] = /\n {2}get_pet:(.*)/s.exec(project.read('tools.yaml'))
    project.edit('tools.yaml', /\n {2}get_pet:.*/s, '')
    writeFileSync(join(project.folder, 'mine.yml'), `\ufefftools:\n  look:${tool}`.replaceAll('\n', '\r\n'))
    project.edit('server.yaml', 'get_pet', 'look')
    project.edit('tools.yaml', / {2}list_pets:.*?\n\n/s, '')
    expect(await project.drift(pets())).toEqual(NO_DRIFT)

    const changed = pets(({ paths }) => {
      paths['/pets/{id}'].get.summary = 'See a pet'
      paths['/pets'].get.summary = 'All pets'
    })
    for (const _round of [1, 2]) await project.run(changed)
    expect(Object.keys(project.spec().tools).sort()).toEqual(['create_pet', 'look'])
    await project.run(changed, { selection: { only: ['list_pets'], tags: [] } })
    expect(project.spec().tools.list_pets.description).toBe('All pets')
    expect(project.read('mine.yml')).toMatch(/^\ufefftools:\r\n {2}look:\r\n {4}description: See a pet\r\n/)
  })

  test('removes what the source has dropped, unless the author has edited or named it', async () => {
    const project = await afterFirst()
    project.edit('tools.yaml', 'Add a pet', 'Adopt')
    project.edit(
      'server.yaml',
      'limits:\n',
      'limits:\n  lists: { counts: calls, tools: [list_pets], per: key, max: 1, window: 1s }\n',
    )
    const emptied = pets((document) => Object.assign(document, { paths: { '/owners': { get: {} } } }))
    expect((await project.run(emptied)).orphans).toEqual(['list_pets', 'create_pet'])
    expect(Object.keys(project.spec().tools)).toEqual(['list_pets', 'create_pet', 'list_owners'])
    expect((await project.drift(emptied)).removed).toEqual(['list_pets', 'create_pet'])

    const untouched = await afterFirst(AS_CALLER)
    await untouched.run(emptied)
    expect(
      Object.keys({ ...untouched.spec().tools, ...untouched.spec().schemas, ...untouched.spec().resources }),
    ).toEqual(['list_owners'])
  })

  test('keeps a tool on a schema that the author has edited', async () => {
    const project = await afterFirst()
    project.edit('schemas.yaml', 'id:', 'tag:')
    const renamed = JSON.parse(JSON.stringify(pets()).replaceAll('Pet"', 'Animal"'))
    expect((await project.run(renamed)).conflicts).toContain('tools.get_pet.output.$ref')
    expect(project.spec().tools.get_pet.output).toEqual({ $ref: '#/schemas/Pet' })
  })

  test('tells apart operations that have one request', async () => {
    const twins = documentWith({
      '/a/{id}': { get: { operationId: 'first' } },
      '/a/{name}': { get: { operationId: 'second' } },
    })
    const project = importing()
    await project.run(twins)
    project.edit('tools.yaml', / {2}first:.*?\n\n/s, '')
    expect((await project.run(twins)).tools.map(({ name }) => name)).toEqual(['second'])
  })

  test('stays on the first server, however many operations another gains', async () => {
    const project = await afterFirst()
    const files = { servers: [{ url: 'https://files.example.com' }], get: {}, put: {}, post: {}, delete: {} }
    const { skipped } = await project.run(pets(({ paths }) => Object.assign(paths, { '/files': files })))
    expect(skipped.map(({ path }) => path)).toEqual(Array(4).fill('/files'))
  })

  test('moves an edited tool with its operation', async () => {
    const project = await afterFirst()
    project.edit('tools.yaml', 'List pets', 'Our pets')
    const paths = Object.fromEntries(Object.entries(pets().paths).map(([path, item]) => [`/v2${path}`, item]))
    await project.run({ ...pets(), paths })
    expect(project.spec().tools.list_pets).toMatchObject({ description: 'Our pets', request: 'GET /v2/pets' })
  })

  test('with a header that names the caller adds the resources', async () => {
    const project = await afterFirst()
    await project.run(pets(), AS_CALLER)
    expect(project.spec()).toMatchObject({
      upstreams: { api: AS_CALLER },
      resources: { pet: { read: 'get_pet' } },
      tools: { get_pet: { ids: { '/id': 'pet' } } },
    })
  })

  test('of another API adds an upstream, and takes nothing from the first', async () => {
    const project = await afterFirst()
    const other = documentWith(
      { '/cats': { get: { operationId: 'listPets', ...answering(ref('Pet')) } } },
      { Pet: { properties: { lives: text } } },
    )
    await project.run({ ...other, info: { title: 'Cats' } })
    const { tools, upstreams, schemas } = project.spec()
    expect(upstreams.api_2.url).toBe(variable('API_2_URL'))
    expect(tools.list_pets_2).toMatchObject({ upstream: 'api_2', output: { $ref: '#/schemas/Pet_2' } })
    expect(schemas.Pet.properties).toEqual({ id: text })
    expect(await project.drift(pets())).toEqual(NO_DRIFT)
  })

  test('without its record repeats no tool and keeps every edit', async () => {
    const project = await afterFirst(AS_CALLER)
    project.edit('tools.yaml', 'List pets', 'Our pets')
    const before = project.spec()
    writeFileSync(join(project.folder, 'imported.json'), '<<<<<<< HEAD')
    await expect(project.run(pets())).rejects.toThrow('is not as an import wrote it')
    rmSync(join(project.folder, 'imported.json'))
    await project.run(pets())
    expect(project.spec()).toEqual(before)
  })
})

describe('a spec written by hand', () => {
  const written = `# Mine.\nlintel: 1\nname: mine\nschemas:\n    Pet: {type: string}\ntools:\n    get_pet: {description: Mine., kind: reading}\n`

  test('stays as it is, beside the imported files', async () => {
    const project = importing({ 'spec/pets/tools.yaml': written })
    await project.run(pets(), AS_CALLER)
    const { tools, resources, name } = project.spec()
    expect(project.read('tools.yaml')).toBe(written)
    expect(name).toBe('mine')
    expect(tools.get_pet_2.output).toEqual({ $ref: '#/schemas/Pet_2' })
    expect(resources.pet.read).toBe('get_pet_2')
  })

  test('that had no scopes still lets every key run its acting tools', async () => {
    const project = importing({ 'spec/pets/tools.yaml': written.replace('reading', 'acting') })
    await project.run(pets())
    expect(project.spec().tools.get_pet.scopes).toEqual([])
  })

  test('that cannot be read is not written to', async () => {
    const project = importing({ 'spec/pets/tools.yaml': 'tools: [' })
    await expect(project.run(pets())).rejects.toThrow('not valid YAML')
    expect(project.files()).toEqual({ 'tools.yaml': 'tools: [' })
  })
})

describe('--check', () => {
  test("fails for the source's changes, not for the author's, and writes nothing", async () => {
    const project = await afterFirst()
    project.edit('tools.yaml', 'List pets', 'Our pets')
    project.edit('server.yaml', 'untrusted: true', 'headers: { limit: "{account.id}" }')
    const before = project.files()
    expect(hasFailed(await project.run(pets(), { check: true }))).toBe(false)
    const changed = pets(({ paths, components }) => {
      components.schemas.Pet.properties.id = { type: 'integer' }
      paths['/owners'] = { get: {} }
      delete paths['/pets'].get
    })
    const outcome = await project.run(changed, { check: true })
    expect(outcome.drift).toEqual({
      added: ['list_owners'],
      changed: ['create_pet', 'get_pet'],
      removed: ['list_pets'],
    })
    expect(hasFailed(outcome)).toBe(true)
    expect(project.files()).toEqual(before)
  })

  test('keeps to what the imports selected', async () => {
    const project = await afterFirst({ selection: { only: [], tags: ['a'] } })
    await project.run(pets(), { selection: { only: ['get_pet'], tags: [] } })
    expect(Object.keys(project.spec().tools)).toEqual(['list_pets', 'get_pet'])
    const grown = pets(({ paths }) => Object.assign(paths, { '/owners': { get: { tags: ['a'] }, post: {} } }))
    const outcome = await project.run(grown, { check: true })
    expect(outcome.drift).toEqual({ ...NO_DRIFT, added: ['list_owners'] })
    expect(reportAsText(outcome)).toContain("--only 'get_pet' --tags 'a'")
  })
})
