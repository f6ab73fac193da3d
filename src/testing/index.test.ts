import { expect, onTestFinished, test, vi } from 'vitest'
import { notes } from '../test-support/notes.js'
import { notesWithOwnKeys } from '../test-support/own-keys.js'
import { createTestClient } from './index.js'

test('an empty LINTEL_LOG_LEVEL counts as unset, as it does for a server, and running no scenarios is no pass', async () => {
  vi.stubEnv('LINTEL_LOG_LEVEL', '')
  onTestFinished(() => vi.unstubAllEnvs())
  const lintel = await createTestClient(notes)
  onTestFinished(lintel.close)
  const agent = await lintel.agent({ account: 'ann' })
  expect(await agent.call('whoami', {})).toMatchObject({ account: 'ann' })
  await expect(lintel.runScenarios()).rejects.toThrow('no scenarios')
})

test("an agent's key is the service's own where it can make one, and any token or none can be sent", async () => {
  const { service, issue } = notesWithOwnKeys({ anonymous: { scopes: [], plan: 'free' } })
  const fixtureTokens = { create: ({ account, user }) => issue({ account, user }), revoke() {} }
  const lintel = await createTestClient({ ...service, handlers: { ...service.handlers, fixtureTokens } })
  onTestFinished(lintel.close)
  const contextOf = async (agent) => JSON.parse((await agent.call('inspect', {}))[0].text)
  const [agent, token] = [await lintel.agent({ user: 'ann' }), issue()]
  expect(await contextOf(agent)).toMatchObject({ credential: agent.token, user: 'ann', key: { id: agent.keyId } })
  expect((await contextOf(lintel.agentWith(token))).credential).toBe(token)
  expect((await contextOf(lintel.agentWith(null))).anonymous).toBe(true)
})
