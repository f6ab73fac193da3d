import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, expect, test, vi } from 'vitest'
import { startServer } from '../../../test-support/server.js'
import { replyWith, serviceOf, startApi } from '../../../test-support/upstream.js'
import { loadSpec } from '../../load.js'
import { text } from '../../test-support/imports.js'
import { importOpenApi } from './import.js'

const list = (name, place, collectionFormat) => ({ name, in: place, type: 'array', items: text, collectionFormat })
const id = { name: 'id', in: 'path', required: true, type: 'string' }
const pet = { $ref: '#/definitions/Pet' }
const swagger = {
  swagger: '2.0',
  basePath: '/v1',
  paths: {
    '/pets': {
      get: {
        parameters: [
          ...[undefined, 'multi', 'ssv', 'tsv', 'pipes'].map((format) => list(format ?? 'csv', 'query', format)),
          list('X-List', 'header'),
          { name: 'api-version', in: 'query', required: true, type: 'string', enum: ['7'] },
        ],
        responses: { 200: { schema: { type: 'array', items: pet } } },
      },
      post: { parameters: [{ name: 'name', in: 'formData', type: 'string' }, list('tags', 'formData')] },
      put: { parameters: [{ name: 'pet', in: 'body', schema: pet }] },
    },
    '/pets/{id}': { patch: { parameters: [id, { name: 'pet', in: 'body', schema: pet }] } },
    '/pets/{id}/photo': { post: { parameters: [id, { name: 'photo', in: 'formData', type: 'file' }] } },
  },
  definitions: {
    Pet: { properties: { name: text, state: { ...text, enum: ['new'], default: 'new' }, tags: { type: 'object' } } },
  },
}

const root = mkdtempSync(join(tmpdir(), 'lintel-import-'))
writeFileSync(join(root, 'api.json'), JSON.stringify(swagger))
const { source } = await importOpenApi(join(root, 'api.json'), { root, service: 'pets', headers: {} })
const service = serviceOf(loadSpec(join(root, 'spec/pets')).data)
rmSync(root, { recursive: true })

const api = await startApi()
vi.stubEnv('UPSTREAM_URL', source.address.replace('https://HOST', api.url))
const server = await startServer(service).finally(vi.unstubAllEnvs)
const caller = await server.caller()
afterAll(() => Promise.all([server.close(), api.close()]))

test("Swagger's lists are sent in their formats, and a reply that strays still passes, fenced", async () => {
  api.answer = replyWith(200, [{ state: 'sold', added: 1, tags: { any: 'thing' } }])
  const two = ['a', 'b']
  const { output } = await caller.call('list_pets', {
    csv: two,
    multi: two,
    ssv: two,
    tsv: two,
    pipes: two,
    'X-List': two,
  })
  const [path, query] = api.last.url.split('?')
  expect(path).toBe('/v1/pets')
  expect(decodeURIComponent(query).split('&').sort()).toEqual(
    ['csv=a,b', 'multi=a', 'multi=b', 'ssv=a b', 'tsv=a\tb', 'pipes=a|b', 'api-version=7'].sort(),
  )
  expect(api.last.headers['x-list']).toBe('a,b')
  expect(output.items).toEqual([
    { state: expect.stringContaining('sold'), tags: { any: expect.stringContaining('thing') } },
  ])
  expect(output._untrusted).toEqual(expect.arrayContaining(['/items/0/state']))
})

test('a change sends only what the agent gave', async () => {
  api.answer = replyWith(204)
  await caller.call('update_pet', { id: '5', name: 'Rex' })
  expect(api.last).toMatchObject({ method: 'PATCH', url: '/v1/pets/5', body: '{"name":"Rex"}' })
})

test('form fields and files are sent as such', async () => {
  await caller.call('create_pet', { name: 'R x', tags: ['a', 'b'] })
  expect(decodeURIComponent(api.last.body).split('&').sort()).toEqual(['name=R x', 'tags=a,b'])
  await caller.call('post_pet_photo', { id: '5', photo: btoa('bytes') })
  const form = await new Response(api.last.bytes, {
    headers: { 'content-type': api.last.headers['content-type'] },
  }).formData()
  expect(await form.get('photo').text()).toBe('bytes')
})
