import { afterEach, expect, test, vi } from 'vitest'
import { sweep } from '../../store/sweep.js'
import { useNotesServer } from '../../test-support/notes.js'

const server = useNotesServer()
afterEach(() => vi.useRealTimers())

const KIB = 'x'.repeat(1024)
const act = (caller, action, text, more) => caller.call('keep_file', { action, text, ...more })
const put = (url, body, headers) => fetch(url, { method: 'PUT', body, headers, duplex: 'half' })
const codeOf = async (response) => [response.status, (await response.json()).error.data.code]

test('a stored file is served through its link, in a way that cannot run script', async () => {
  const { url } = (await act(await server.caller(), 'store', '<script>', { contentType: 'text/html' })).output
  const response = await fetch(url)
  expect(await response.text()).toBe('<script>')
  expect(Object.fromEntries(response.headers)).toMatchObject({
    'content-disposition': "attachment; filename*=UTF-8''a%20%22b%22%0D%0A.txt",
    'content-security-policy': "default-src 'none'; sandbox",
    'x-content-type-options': 'nosniff',
  })
})

test('a link that is altered, misused or expired finds nothing', async () => {
  const { url } = (await act(await server.caller(), 'store', 'text')).output
  for (const wrong of [url.slice(0, -1), `${url}A`, `${url}.x`, url.replace('/files/W', '/files/X')]) {
    expect(await codeOf(await fetch(wrong))).toEqual([404, 'invalid_link'])
  }
  expect((await put(url, 'overwrite')).status).toBe(404)
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 3602_000 })
  expect((await fetch(url)).status).toBe(404)
})

test("another account's file cannot be read, linked or removed", async () => {
  const [owner, other] = [await server.caller(), await server.caller()]
  const { id } = (await act(owner, 'store', 'secret')).output
  expect((await act(other, 'read', id)).output).toEqual({})
  expect((await fetch((await act(other, 'link', id)).output.url)).status).toBe(404)
  await act(other, 'remove', id)
  expect((await act(owner, 'read', id)).output.text).toBe('secret')
})

test('the size cap and the quota hold in parallel, and a failed call or a removal gives room back', async () => {
  const caller = await server.caller()
  expect((await act(caller, 'store', `${KIB}x`)).code).toBe('file_too_large')
  expect((await act(caller, 'store', KIB, { script: ['throw:x'] })).code).toBe('internal')
  const replies = await Promise.all(Array.from({ length: 6 }, () => act(caller, 'store', KIB)))
  expect(replies.map((reply) => reply.code ?? 'ok').sort()).toEqual([
    'ok',
    'ok',
    'ok',
    ...Array(3).fill('storage_full'),
  ])
  const { url } = (await act(caller, 'await')).output
  expect(await codeOf(await put(url, 'x'))).toEqual([413, 'storage_full'])
  await act(caller, 'remove', replies.find((reply) => !reply.code).output.id)
  expect((await put(url, KIB)).status).toBe(204)
})

test('publishing the same bytes again takes no more room, and they are swept with their link', async () => {
  const caller = await server.caller()
  for (let round = 0; round < 5; round++)
    expect(await (await fetch((await act(caller, 'publish', KIB)).output.url)).text()).toBe(KIB)
  await act(caller, 'store', 'kept')
  await server.sql`update lintel.files set expires_at = expires_at - interval '2 hours' where account_id = ${caller.accountId}`
  await sweep(server.runtime.database, { auditDays: 90, limitsMs: {} })
  expect([...(await server.sql`select size from lintel.files where account_id = ${caller.accountId}`)]).toEqual([
    { size: 4 },
  ])
})

test('an upload URL takes one good PUT, however many bad ones came first', async () => {
  const caller = await server.caller()
  const { id, url } = (await act(caller, 'await')).output
  expect((await act(caller, 'read', id)).output).toEqual({})
  expect((await fetch(url)).status).toBe(404)
  expect(await codeOf(await put(url, `${KIB}x`))).toEqual([413, 'file_too_large'])
  expect(await codeOf(await put(url, new Blob([KIB, 'x']).stream()))).toEqual([413, 'file_too_large'])
  expect(await codeOf(await put(url, 'a', { 'content-type': 'image/png' }))).toEqual([415, 'unsupported_media_type'])
  expect(await codeOf(await put(url, 'a\0'))).toEqual([422, 'not_text'])

  const statuses = await Promise.all(['one', 'two', 'three'].map(async (body) => [(await put(url, body)).status, body]))
  expect(statuses.map(([status]) => status).sort()).toEqual([204, 404, 404])
  expect((await act(caller, 'read', id)).output.text).toBe(statuses.find(([status]) => status === 204)[1])
  expect((await put(url, 'later')).status).toBe(404)
})
