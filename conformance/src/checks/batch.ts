import { batchKey, batchRevision, NoBatches } from '../run/batching.js'
import { defineCheck, withTraits } from '../run/check.js'
import { declared, demand, demandStatus, Skip, Warning } from '../verdict.js'
import { isResponse } from '../wire/json-rpc.js'
import { answerIn, idleNotification, pings, request, succeeded } from '../wire/messages.js'

export const batchChecks = withTraits({ isOneRequest: true }, [
  defineCheck(
    {
      id: 'batch.answers',
      rule: 'Each request in a batch gets one answer, and a notification none.',
      needs: 'batches',
    },
    async (run) => {
      const revision = await batchRevision(run).catch((error) => {
        throw error instanceof NoBatches ? new Warning('batches, which 2025-03-26 requires', error.reply) : error
      })
      if (run.contract.limits.length > 0) await run.client.sessions.shared({ key: batchKey(run), revision })
      const mixed = [request('ping'), idleNotification(), request('no/such-method'), request('ping', {}, 'last')]
      const body = mixed.slice(0, run.contract.http.maxBatch)
      const reply = await run.send({ revision, body })
      const asked = body.flatMap(({ id }) => (id === undefined ? [] : [JSON.stringify(id)])).sort()
      const answered = reply.messages.filter(isResponse).map(({ id }) => JSON.stringify(id))
      demand(String(answered.sort()) === String(asked), `one answer for each of the ids ${asked.join(', ')}`, reply)
      for (const { id, method } of body.filter(({ id }) => id !== undefined)) {
        const fits = method === 'ping' ? succeeded(reply, id) : answerIn(reply, id)?.error
        demand(fits, `the answer to ${method} under id ${id}`, reply)
      }
      const notifications = body.slice(0, 2).map(idleNotification)
      demandStatus(await run.send({ revision, body: notifications }), 202, 'for notifications alone')
    },
  ),

  defineCheck(
    {
      id: 'batch.size',
      rule: 'A batch of the largest size is served. One message more gets 400, be it a notification.',
      needs: 'http.maxBatch',
    },
    async (run) => {
      const most = declared(run.contract.http.maxBatch, 'http.maxBatch')
      if (most > 1000) throw new Skip('The kit sends at most 1000 messages at once.', 'contract')
      const revision = await batchRevision(run)
      const body = pings(most)
      const full = await run.send({ revision, body })
      const served = body.every(({ id }) => succeeded(full, id))
      demand(served, `${most} results for a batch of ${most}`, full)
      for (const surplus of [request('ping'), idleNotification()]) {
        const reply = await run.send({ revision, body: [...pings(most), surplus] })
        demandStatus(reply, 400, `for a batch of ${most + 1}`)
      }
    },
  ),
])
