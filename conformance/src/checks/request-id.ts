import { randomUUID } from 'node:crypto'
import type { Send } from '../client/send.js'
import { takesKeys } from '../config/target.js'
import { counted } from '../config/units.js'
import { defineCheck } from '../run/check.js'
import { declared, demand, orSkip } from '../verdict.js'
import { idleNotification, toolCall } from '../wire/messages.js'
import { unknownKey } from './auth.js'

export const requestIdCheck = defineCheck(
  {
    id: 'protocol.request-id',
    rule: 'Every answer of the run has a request id of its own, whatever the caller sends as one. A 401 has none.',
    needs: 'http.requestId',
  },
  async (run) => {
    const header = declared(run.contract.http.requestId, 'http.requestId')
    const { requestIds } = run.client
    // An answer of each kind, in case no other check has run. Those that have may have used up a quota.
    const headers = { [header.toLowerCase()]: randomUUID() }
    const sends: Send[] = [
      ...run.target.urls.map((url) => ({ url, headers })),
      { body: idleNotification(), headers },
      { body: toolCall('no_such_tool', {}) },
      { text: '{' },
      ...(takesKeys(run.target) ? [{ key: unknownKey(run), session: {} }] : []),
    ]
    for (const send of sends) await orSkip(() => run.send(send))

    const { missing, repeated, on401, count } = requestIds
    demand(!missing, `${header} on every answer but a 401`, missing)
    demand(!repeated, `a new ${header} for each answer`, repeated, repeated && `${requestIds.of(repeated)} again`)
    demand(!on401, `no ${header} on a 401`, on401, on401 && `${header}: ${requestIds.of(on401)}`)
    return `Read ${counted(count, 'id')}.`
  },
)
