import { randomUUID } from 'node:crypto'
import { takesKeys } from '../config/target.js'
import { counted } from '../config/units.js'
import { defineCheck } from '../run/check.js'
import { declared, demand } from '../verdict.js'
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
    // An answer of each kind, in case no other check has run.
    const headers = { [header.toLowerCase()]: randomUUID() }
    for (const url of run.target.urls) await run.send({ url, headers })
    await run.send({ body: idleNotification(), headers })
    await run.send({ body: toolCall('no_such_tool', {}) })
    await run.send({ text: '{' })
    if (takesKeys(run.target)) await run.send({ key: unknownKey(run), session: {} })

    const { missing, repeated, on401, count } = requestIds
    demand(!missing, `${header} on every answer but a 401`, missing)
    demand(!repeated, `a new ${header} for each answer`, repeated, repeated && `${requestIds.of(repeated)} again`)
    demand(!on401, `no ${header} on a 401`, on401, on401 && `${header}: ${requestIds.of(on401)}`)
    return `Read ${counted(count, 'id')}.`
  },
)
