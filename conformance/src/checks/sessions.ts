import { defineCheck } from '../run/check.js'
import type { Run } from '../run/run.js'
import { advise, demand, Skip } from '../verdict.js'
import { isRefusal } from '../wire/messages.js'

export async function assertHasSessions({ client, target }: Run): Promise<void> {
  const { id } = await client.sessions.shared({ key: target.key })
  if (id === undefined) throw new Skip('The server has no sessions.', 'contract')
}

export const sessionsCheck = defineCheck(
  {
    id: 'protocol.sessions',
    rule: 'Each session has an id of its own, in visible ASCII. Once ended it serves nothing, and gets 404.',
    needs: 'sessions',
  },
  async (run) => {
    const { sessions } = run.client
    const { key } = run.target
    await assertHasSessions(run)
    const [shared, session] = [await sessions.shared({ key }), await sessions.open({ key })]
    const { id = '', opening } = session
    demand(
      /^[\x21-\x7e]+$/.test(id) && id !== shared.id,
      'a new session id, in visible ASCII',
      opening,
      id || undefined,
    )

    const ending = await run.send({ method: 'DELETE', session })
    if (ending.status === 405) return 'The server does not let clients end sessions.'
    demand(ending.status < 500, 'a session to be ended by DELETE, or 405', ending)
    advise(ending.status < 300, 'a session to be ended by DELETE, or 405', ending)
    const late = await run.send({ session })
    demand(isRefusal(late), '404 in a session that has ended', late)
    // The official SDK's own examples answer 400.
    advise(late.status === 404, '404 in a session that has ended, on which clients open another', late)
    return undefined
  },
)
