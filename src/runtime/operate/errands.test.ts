import { expect, test } from 'vitest'
import { gate, useNotesServer } from '../../test-support/notes.js'
import { toolCall } from '../../test-support/wire.js'

const server = useNotesServer()
const change = (assignment) => (caller) =>
  server.sql.unsafe(`update lintel.keys set ${assignment} where id = $1`, [caller.keyId])

test.for([
  ['is revoked', (caller) => server.keys.revoke(caller.keyId), 'unauthorized', 9],
  ['expires', change('expires_at = now()'), 'unauthorized', 9],
  ['loses a scope', change("scopes = '{notes:read}'"), 'unauthorized', 9],
  ['only gets another plan', (caller) => server.accounts.update(caller.account, { plan: 'pro' }), undefined, 7],
])('when a key %s during its batch, the later calls go by that', async ([, meanwhile, code, balance]) => {
  const caller = await server.caller({ credits: 10 })
  const { step, reached, open } = gate()
  const batch = caller.post(
    [[step], [], []].map((before, id) => toolCall('buy_note', { price: 1, maxCredits: 1, before }, id)),
  )
  await reached
  await meanwhile(caller)
  open()
  expect((await batch).json.map(({ result }) => result._meta?.['lintel/error']?.code)).toEqual([undefined, code, code])
  expect((await (await server.key(caller.account)).call('get_credits')).output.balance).toBe(balance)
})
