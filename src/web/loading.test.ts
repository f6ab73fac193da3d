import { expect, test, vi } from 'vitest'
import { useNotesServer } from '../test-support/notes.js'
import { variantOf } from './test-support/variant.js'
import { signedIn, through, Visitor } from './test-support/visitor.js'

const loaded = vi.hoisted(() => [])
const noting = vi.hoisted(() => (name) => (original) => loaded.push(name) && original())
vi.mock('oidc-provider', noting('oidc-provider'))
vi.mock('openid-client', noting('openid-client'))
vi.mock('jose', noting('jose'))
vi.mock('markdown-it', noting('markdown-it'))

const server = useNotesServer({ overlay: { http: { oauth: false } } })

test('a key, Settings and the OAuth metadata load none of the large libraries', async () => {
  const caller = await server.caller()
  await caller.call('whoami')
  await signedIn(server, caller.account)
  const send = variantOf(server, { definition: { http: { ...server.runtime.definition.http, oauth: true } } })
  expect((await send(`${server.origin}/.well-known/oauth-authorization-server`)).status).toBe(200)
  expect(loaded).toEqual([])
  await new Visitor(through(server), server.origin).open('/docs')
  expect(loaded).toEqual(['markdown-it'])
})
