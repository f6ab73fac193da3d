import assert from 'node:assert/strict'
import { after, test } from 'node:test'
import { createTestClient } from 'lintel/testing'
import service from './index.js'

// The whole server on a throwaway database, with no port.
const client = await createTestClient(service)
after(() => client.close())

// These are in the spec's scenarios.yaml, so the conformance kit runs them too.
for (const name of client.scenarios) test(name, () => client.runScenario(name))

// A test of your own can do more. Each agent has a new account.
test('a new account has no notes, whatever others have written', async () => {
  const [owner, stranger] = [await client.agent(), await client.agent()]
  const { noteId } = await owner.call('create_note', { text: 'Buy milk.' })

  assert.deepEqual((await stranger.call('list_notes', {})).notes, [])
  assert.equal((await stranger.attempt('delete_note', { noteId })).error?.code, 'not_found')
})
