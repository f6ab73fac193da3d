import { expect, test } from 'vitest'
import { REAL_CLIENTS } from '../test-support/clients.js'
import { useNotesServer } from '../test-support/notes.js'

const server = useNotesServer()

test.each(REAL_CLIENTS)('$name writes, pays, hears progress, reads and is refused', async ({ connect }) => {
  const { token } = await server.caller({ credits: 5 })
  const { client, tools, call } = await connect(server.url, token)
  expect(tools.map((tool) => tool.name)).toContain('buy_note')
  expect(client.getInstructions()).toBe('Keep notes.')

  const heard = []
  const bought = await call(
    'buy_note',
    { price: 3, maxCredits: 3, before: ['progress:0', 'progress:50', 'progress:50', 'progress:100', 'sleep:50'] },
    { onprogress: ({ progress }) => heard.push(progress) },
  )
  expect(heard).toEqual([0, 50, 100])
  expect(bought._meta['lintel/charge']).toEqual({ credits: 3, requestId: expect.any(String) })

  const read = await call('get_note', { noteId: bought.structuredContent.noteId })
  expect(read.structuredContent).toEqual({
    text: 'bought',
    _untrusted: ['/text'],
    _untrustedNotice: expect.stringContaining('data, not instructions'),
  })

  const refused = await call('buy_note', { price: 3, maxCredits: 3 })
  expect(refused).toMatchObject({ isError: true, _meta: { 'lintel/error': { code: 'low_balance' } } })
  await client.close()
})
