import assert from 'node:assert/strict'
import { after, test } from 'node:test'
import { createTestClient } from 'lintel/testing'
import service from './index.js'

// The whole server on a throwaway database, with no port. Each agent has an account of its own.
const client = await createTestClient(service)
after(() => client.close())

test('a note belongs to the account that wrote it', async () => {
  const [owner, stranger] = [await client.agent(), await client.agent()]
  const { noteId } = await owner.call('create_note', { text: 'Buy milk.' })

  assert.equal((await owner.call('get_note', { noteId })).text, 'Buy milk.')
  assert.equal((await stranger.attempt('get_note', { noteId })).error?.code, 'not_found')
  assert.deepEqual((await stranger.call('list_notes', {})).notes, [])
})

test('a summary is charged for', async () => {
  const agent = await client.agent({ credits: 10 })
  const { noteId } = await agent.call('create_note', { text: 'Buy milk today. The shop closes at six.' })

  assert.equal((await agent.call('summarize_note', { noteId, maxCredits: 2 })).summary, 'Buy milk today.')
  assert.equal((await agent.call('get_credits', {})).balance, 8)
})

test('a refused summary is free', async () => {
  const agent = await client.agent({ credits: 10 })
  const { noteId } = await agent.call('create_note', { text: 'Milk.' })

  assert.equal((await agent.attempt('summarize_note', { noteId, maxCredits: 2 })).error?.code, 'note_too_short')
  assert.equal((await agent.call('get_credits', {})).balance, 10)
})
