import { expect, test } from 'vitest'
import { addressOf } from '../address.js'
import { RequestWriter } from './request.js'

const caller = { account: { externalId: 'acme' }, credential: 'a token' }
const variable = (name) => `\${${name}}`

function write(placement, value, call = {}) {
  const placements = [{ field: 'color', name: 'color', ...placement }, ...(call.placements ?? [])]
  const path = placement.in === 'path' ? '/a/{color}' : '/a'
  const rule = { method: 'POST', path, othersIn: 'query', contentType: 'application/json', ...call, placements }
  return new RequestWriter(rule, [], {}).write({ color: value }, caller, {
    url: new URL('http://api.test'),
    headers: {},
  })
}

const VALUES = ['blue', ['blue', 'black'], { R: 100, G: 200 }]

test.each([
  ['simple', false, ['blue', 'blue,black', 'R,100,G,200']],
  ['simple', true, ['blue', 'blue,black', 'R=100,G=200']],
  ['label', false, ['.blue', '.blue,black', '.R,100,G,200']],
  ['label', true, ['.blue', '.blue.black', '.R=100.G=200']],
  ['matrix', false, [';color=blue', ';color=blue,black', ';color=R,100,G,200']],
  ['matrix', true, [';color=blue', ';color=blue;color=black', ';R=100;G=200']],
])('a path in the style %s, exploded: %s', async (style, explode, expected) => {
  const written = await Promise.all(VALUES.map((value) => write({ in: 'path', style, explode }, value)))
  expect(written.map(({ target }) => target)).toEqual(expected.map((segment) => `/a/${segment}`))
})

test.each([
  [undefined, undefined, ['color=blue', 'color=blue&color=black', 'R=100&G=200']],
  ['form', false, ['color=blue', 'color=blue,black', 'color=R,100,G,200']],
  ['spaceDelimited', undefined, ['color=blue', 'color=blue%20black', 'color=R%20100%20G%20200']],
  ['pipeDelimited', undefined, ['color=blue', 'color=blue%7Cblack', 'color=R%7C100%7CG%7C200']],
  ['deepObject', true, ['color=blue', 'color%5B0%5D=blue&color%5B1%5D=black', 'color%5BR%5D=100&color%5BG%5D=200']],
])('a query in the style %s, exploded: %s', async (style, explode, expected) => {
  const written = await Promise.all(VALUES.map((value) => write({ in: 'query', style, explode }, value)))
  expect(written.map(({ target }) => target)).toEqual(expected.map((query) => `/a?${query}`))
})

test('headers, cookies and values sent as JSON', async () => {
  expect((await write({ in: 'header' }, ['a b', 'c'])).headers.color).toBe('a b,c')
  expect((await write({ in: 'header', explode: true }, { R: 1 })).headers.color).toBe('R=1')
  expect((await write({ in: 'cookie', explode: false }, ['a', 'b'])).headers.cookie).toBe('color=a,b')
  expect((await write({ in: 'cookie' }, { 'a=b': 'c/d+e==;%3D' })).headers.cookie).toBe('a%3Db=c/d+e==%3B%253D')
  expect((await write({ in: 'query', encoding: 'json' }, { a: [1] })).target).toBe('/a?color=%7B%22a%22%3A%5B1%5D%7D')
})

test('an input in the fixed query of a request is no segment', async () => {
  expect((await write({ in: 'path' }, '../a&b', { path: '/a?q={color}' })).target).toBe('/a?q=..%2Fa%26b')
})

test.each([null, []])('%j is left out of a query', async (value) => {
  expect((await write({ in: 'query' }, value)).target).toBe('/a')
})

test.each([
  [{ in: 'path', style: 'label' }, '.'],
  [{ in: 'path', style: 'label' }, ''],
  [{ in: 'path' }, ['..']],
  [{ in: 'path' }, []],
])('%j with %j would leave its segment', async (placement, value) => {
  await expect(write(placement, value)).rejects.toMatchObject({ failure: { phrase: 'unsafeSegment' } })
})

const FORM = { contentType: 'application/x-www-form-urlencoded' }

test.each([
  [{ in: 'body' }, 'a&b', FORM, 'color=a%26b'],
  [{ in: 'body' }, ['a', 'b'], FORM, 'color=a&color=b'],
  [{ in: 'body' }, { R: 1 }, FORM, 'color=%7B%22R%22%3A1%7D'],
  [{ in: 'body', style: 'deepObject' }, [{ R: 1 }], FORM, 'color%5B0%5D%5BR%5D=1'],
  [{ in: 'whole-body' }, { a: 1, b: 2 }, FORM, 'a=1&b=2'],
  [{ in: 'whole-body' }, [1, null], {}, '[1,null]'],
  [{ in: 'whole-body' }, 'a', { contentType: 'application/merge-patch+json' }, '"a"'],
  [{ in: 'whole-body' }, 'a,b', { contentType: 'text/csv' }, 'a,b'],
  [{ in: 'whole-body', encoding: 'base64' }, 'aGk=', { contentType: 'image/png' }, 'hi'],
])('a body of %j with %j', async (placement, value, call, expected) => {
  const { body, headers } = await write(placement, value, call)
  expect([String(body), headers['content-type']]).toEqual([expected, call.contentType ?? 'application/json'])
})

test('a multipart body carries fields and files', async () => {
  const call = {
    contentType: 'multipart/form-data',
    placements: [{ field: 'org', name: 'org', in: 'body', value: '{account.externalId}' }],
  }
  const { body, headers } = await write({ in: 'body', encoding: 'base64', fileType: 'image/png' }, 'aGk=', call)
  const form = await new Response(body, { headers }).formData()
  expect([await form.get('color').text(), form.get('org')]).toEqual(['hi', 'acme'])
  expect(form.get('color')).toMatchObject({ name: 'color.png', type: 'image/png' })
  await expect(write({ in: 'body', encoding: 'base64' }, 'data:,hi', call)).rejects.toMatchObject({
    failure: { phrase: 'notBase64' },
  })
})

test('a map in a form cannot repeat a field that names the caller', async () => {
  const call = { ...FORM, placements: [{ field: 'org', name: 'org', in: 'body', value: '{account.externalId}' }] }
  for (const style of [{ explode: true }, { style: 'form' }]) {
    await expect(write({ in: 'body', ...style }, { org: 'other' }, call)).rejects.toMatchObject({
      failure: { phrase: 'unsafeKey' },
    })
  }
})

test('the environment is read as text, and a missing or wrong value is named', () => {
  const rule = { url: variable('URL'), headers: { 'X-Key': `${variable('KEY')} {credential}` }, query: { v: '1 2' } }
  const { url, headers } = addressOf('api', rule, { URL: ' https://api.test/v1?a=1\n', KEY: '{user}' })(caller)
  expect([url.href, headers]).toEqual(['https://api.test/v1?a=1&v=1+2', { 'x-key': '{user} a token' }])
  expect(() => addressOf('api', rule, { KEY: '' })).toThrow('The upstream "api" needs URL and KEY.')
  expect(() => addressOf('api', rule, { URL: 'localhost:4000', KEY: 'k' })).toThrow('from URL, is not a URL')
})
