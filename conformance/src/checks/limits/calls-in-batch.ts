import { capacityFor, dependsOnPlan } from '../../config/limit.js'
import { mostAdmitted } from '../../limits/bounds.js'
import { batchKey, batchRevision } from '../../run/batching.js'
import { defineChecks } from '../../run/check.js'
import type { Run } from '../../run/run.js'
import { declared, demand, Skip } from '../../verdict.js'
import { succeeded, toolCall } from '../../wire/messages.js'
import { LARGEST_BURST } from './burst.js'
import { probeFor } from './probes.js'
import { assertHasTimeFor, keyOf, type Subject } from './subjects.js'

/** Each takes a window, so only the tightest of each refusal style, which servers count in different places. */
function tightestCallLimits(run: Run): Subject[] {
  const keys = [batchKey(run), run.target.key]
  const subjects = run.contract.limits
    .filter(({ counts, isQuota }) => counts === 'calls' && !isQuota)
    .flatMap((limit) => {
      const sized = keys.map((key) => ({ name: limit.name, limit, key, max: capacityFor(limit, key.plan) }))
      return sized.find(({ max }) => max > 1 && max <= LARGEST_BURST) ?? []
    })
    .sort((a, b) => a.max - b.max)
  declared(subjects.length > 0, 'a limit that counts calls in a window')
  return subjects.filter((subject) => subject === subjects.find(({ limit }) => limit.refusal === subject.limit.refusal))
}

export const callsInBatchCheck = defineChecks(
  {
    id: 'limits.in-batch',
    rule: 'Each call of a batch counts toward a call limit.',
    needs: 'a limit that counts calls; batches',
  },
  tightestCallLimits,
  async (run, subject) => {
    const { limit } = subject
    const { client } = run
    assertHasTimeFor(run, limit)
    const revision = await batchRevision(run)
    const key = keyOf(run, subject)
    const budget = client.pacer.budgetOf(limit, key)
    const { max, windowMs } = budget
    const size = Math.min(run.contract.http.maxBatch ?? 5, max)
    if (size < 2) throw new Skip('A batch holds only one message.', 'contract')
    if (!key.plan && dependsOnPlan(limit)) throw new Skip('Needs plan in the target.', 'key')
    const { tool, demand: one } = await probeFor(run, limit, key)
    // What a batch spends or makes is not kept track of.
    if (!tool || tool.declared?.paid || tool.makesResource || tool.isPublic) {
      throw new Skip(`${limit.name} selects no free tool that leaves nothing behind.`, 'contract')
    }
    const input = await run.callerFor(key).resources.inputFor(tool, { lean: true })
    await client.sessions.live({ key, revision })
    await client.pacer.idle([one])

    const startedAt = performance.now()
    for (let admitted = 0; performance.now() - startedAt < windowMs; ) {
      const body = Array.from({ length: size }, () => toolCall(tool.name, input))
      if (client.pacer.room(client.demandOf({ key, body }), 'burst', limit) < 1) {
        throw new Skip('Another limit leaves no room to try it.', 'circumstance')
      }
      const reply = await client.send({ key, revision, body, purpose: 'burst' })
      demand(reply.status < 500, 'a result or a refusal', reply)
      const served = body.filter(({ id }) => succeeded(reply, id)).length
      const ceiling = mostAdmitted(budget, reply.receivedAt - startedAt)
      const total = admitted + served
      demand(total <= ceiling, `at most ${ceiling} calls to pass`, reply, `${total} in batches of ${size}`)
      if (served < size && admitted + size > max) return `Refused after ${total} calls.`
      if (served < size) throw new Skip('A batch was refused before the limit was reached.', 'circumstance', reply)
      admitted = total
    }
    throw new Skip('The burst was too slow to tell.', 'circumstance')
  },
)
