import { expect, test } from 'vitest'
import { useOwnService } from '../../test-support/own-service.js'

const server = useOwnService({
  tools: {
    echo: {
      kind: 'reading',
      input: {
        properties: {
          whole: { type: 'integer' },
          maybe: { type: ['integer', 'null'] },
          real: { type: 'number' },
          text: { type: 'string' },
          list: { type: 'array', items: { type: 'integer' } },
          free: { type: 'object', additionalProperties: true },
        },
      },
      handler(input, { progress }) {
        progress(1)
        return JSON.stringify(input)
      },
    },
  },
})

async function send(args, { id = 1, meta = '{}' } = {}) {
  const params = `{"name":"echo","arguments":${args},"_meta":${meta}}`
  return (await server.caller()).post(`{"jsonrpc":"2.0","id":${id},"method":"tools/call","params":${params}}`)
}

test.each([
  ['{"whole":9007199254740993}', 'whole is too large'],
  ['{"whole":-9007199254740993}', 'whole is too large'],
  ['{"whole":9007199254740992}', 'whole is too large'],
  ['{"whole":9.007199254740993e15}', 'whole is too large'],
  ['{"maybe":1e18}', 'maybe is too large'],
  ['{"real":9007199254740993}', 'real is too large'],
  ['{"real":9007199254740993.0}', 'real is too large'],
  ['{"real":123456789012345678901234567890}', 'real is too large'],
  ['{"list":[1,9007199254740993]}', 'list[1] is too large'],
  ['{"free":{"a":[{"b":9007199254740993}]}}', 'free.a[0].b is too large'],
  ['{"whole":"9007199254740993"}', 'whole must be'],
  ['{"whole":"9007199254740992"}', 'whole is too large'],
  ['{"real":"9007199254740993"}', 'real must be'],
  ['{"list":"[9007199254740993]"}', 'list[0] is too large'],
  ['{"free":"{\\"a\\":9007199254740993}"}', 'free.a is too large'],
])('%s is refused', async (args, problem) => {
  const { result } = (await send(args)).json
  expect(result._meta['lintel/error'].code).toBe('invalid_arguments')
  expect(result.content[0].text).toContain(problem)
})

test.each([
  '{"whole":9007199254740991,"maybe":-9007199254740991}',
  '{"real":6.02e23}',
  '{"real":1e18}',
  '{"real":1000000000000000000}',
  '{"real":0.12345678901234567890}',
  '{"free":{"a":1e18,"9007199254740993":1}}',
  '{"text":"\\"9007199254740993"}',
])('%s reaches the handler', async (args) => {
  expect(JSON.parse((await send(args)).json.result.content[0].text)).toEqual(JSON.parse(args))
})

test('a string of many zeros is judged at once', async () => {
  const { result } = (await send(`{"real":"1.${'0'.repeat(200_000)}1"}`)).json
  expect(result._meta['lintel/error'].code).toBe('invalid_arguments')
}, 5000)

test('an id or a progress token of that size is never echoed as another', async () => {
  const refused = await send('{}', { id: '9007199254740993' })
  expect([refused.json.error.data.code, refused.json.id]).toEqual(['invalid_message', undefined])
  expect((await send('{}', { meta: '{"progressToken":7}' })).text).toContain('"progressToken":7')
  const { json } = await send('{}', { meta: '{"progressToken":9007199254740993}' })
  expect(json.result.content).toEqual([{ type: 'text', text: '{}' }])
})

test('such an integer in json or jsonb comes back as a string, as a bigint does', async () => {
  const [row] = await server.sql`
    select to_json(id) as json, array[jsonb_build_object('id', id)] as list, ${[6.02e23, 1e18, 5]}::jsonb as numbers
    from (select 9007199254740993 as id) one`
  expect(row).toEqual({ json: '9007199254740993', list: [{ id: '9007199254740993' }], numbers: [6.02e23, 1e18, 5] })
})
