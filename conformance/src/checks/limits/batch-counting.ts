import type { Key } from '../../config/target.js'
import { mostAdmitted, refillWithin } from '../../limits/bounds.js'
import type { Budget } from '../../limits/budget.js'
import { batchKey, batchRevision } from '../../run/batching.js'
import { defineCheck } from '../../run/check.js'
import type { Run } from '../../run/run.js'
import { advise, declared, demand, Skip } from '../../verdict.js'
import type { Reply } from '../../wire/http.js'
import type { Message } from '../../wire/json-rpc.js'
import { idleNotification, pings, request, succeeded } from '../../wire/messages.js'
import { TooFew, tryAgain } from './second-tries.js'
import { assertHasTimeFor } from './subjects.js'

const USUAL_BATCH = 50
const MOST_MESSAGES = 2500

/** Mostly notifications, which are what servers forget. The request at the end shows whether all got through. */
function batchOf(size: number, turn: number, refusedOverHttp: boolean): Message[] {
  if (turn === 1) return pings(size)
  const silent = turn % 2 === 0 && refusedOverHttp
  return [...Array.from({ length: size - 1 }, idleNotification), silent ? idleNotification() : request('ping')]
}

/** Sends more messages than the limit has requests, in so few batches that it drains nothing. */
async function checkRequestLimit(run: Run): Promise<string> {
  const key = batchKey(run)
  const budgets = run.client.pacer.chargesOf({ key, messages: 1, tools: [] }).map(([budget]) => budget)
  const [tightest] = budgets.filter(({ limit }) => limit.counts === 'requests').sort((a, b) => a.max - b.max)
  const budget = declared(tightest, 'a limit that counts messages or requests')
  const { limit, max } = budget
  const revision = await batchRevision(run)
  const size = run.contract.http.maxBatch ?? USUAL_BATCH
  if (size < 2) return 'A batch holds only one message.'
  const startedAt = performance.now()
  for (let turn = 1; turn * size <= MOST_MESSAGES && turn <= max; turn++) {
    const body = pings(size)
    await run.client.pacer.waitForRoom(run.client.demandOf({ key, body }), 'check')
    const reply = await run.send({ key, revision, body, purpose: 'burst' })
    if (reply.status === 429) return `Refused after ${(turn - 1) * size} messages, under ${limit.name}.`
    if (!body.every(({ id }) => succeeded(reply, id)))
      throw new Skip(`A batch of ${size} is refused.`, 'contract', reply)
    const expected = `batches not to get round ${limit.name}. Count each message, or take no batches`
    const passed = `${turn * size} messages passed in ${turn} requests, where the limit is ${max}`
    advise(turn * size <= mostAdmitted(budget, reply.receivedAt - startedAt), expected, undefined, passed)
  }
  throw new Skip('The limit is larger than the batches that the kit sends.', 'circumstance')
}

interface Batching {
  key: Key
  revision: string
  size: number
  budget: Budget
}

async function drainInBatches({ client }: Run, { key, revision, size, budget }: Batching): Promise<string> {
  const { limit, max, windowMs } = budget
  for (let attempt = 1; attempt <= (windowMs > 10_000 ? 1 : 3); attempt++) {
    await client.pacer.idle([{ key, messages: 1, tools: [] }])
    const startedAt = performance.now()
    // A batch's worth of notifications go on their own. Were they free, one batch too many would pass.
    const sendAlone = (): Promise<Reply> => client.send({ key, revision, body: idleNotification(), purpose: 'burst' })
    const refused = (await Promise.all(Array.from({ length: size }, sendAlone))).find(({ status }) => status >= 300)
    demand(!refused, `${size} notifications to pass after an idle window`, refused)
    // The first is smaller, so that a later one lies across the limit.
    for (let turn = 0, admitted = size; performance.now() - startedAt < windowMs; turn++) {
      const body = batchOf(
        turn === 0 ? Math.max(1, (max % size) - 1 || size - 1) : size,
        turn,
        limit.refusal === 'http',
      )
      const reply = await client.send({ key, revision, body, purpose: 'burst' })
      const served = reply.status < 300 && body.every(({ id }) => id === undefined || succeeded(reply, id))
      if (!served) {
        demand(reply.status < 500, 'a result or a refusal', reply)
        if (admitted + body.length > max) return `Refused after ${admitted} messages, under ${limit.name}.`
        const received = `a batch of ${body.length} was refused after ${admitted}`
        const refill = refillWithin(budget, reply.receivedAt - startedAt)
        const count = { passed: admitted, slack: refill && refill + size }
        throw new TooFew(`${max} messages to pass in batches`, reply, received, count)
      }
      admitted += body.length
      const ceiling = mostAdmitted(budget, reply.receivedAt - startedAt)
      demand(
        admitted <= ceiling,
        `at most ${ceiling} messages to pass`,
        reply,
        `${admitted}: ${size} alone, and ${turn + 1} batches`,
      )
    }
  }
  throw new Skip('The burst was too slow to tell.', 'circumstance')
}

export const batchCountingCheck = defineCheck(
  {
    id: 'batch.counting',
    rule: 'Each message of a batch counts once toward a message limit, notifications too. One that gets round a limit on requests is a warning.',
    needs: 'a limit that counts messages or requests; batches',
  },
  async (run) => {
    const { client } = run
    const { pacer } = client
    const limits = run.contract.limits.filter(({ counts, isQuota }) => counts === 'messages' && !isQuota)
    if (limits.length === 0) return checkRequestLimit(run)
    const revision = await batchRevision(run)
    const key = batchKey(run)
    const one = { key, messages: 1, tools: [] }
    const budgets = pacer.chargesOf(one).map(([budget]) => budget)
    const [tightest] = budgets.filter(({ limit }) => limits.includes(limit)).sort((a, b) => a.max - b.max)
    const budget = declared(tightest, `a message limit for the plan ${key.plan}`)
    const { limit, max } = budget
    assertHasTimeFor(run, limit)
    const size = Math.min(run.contract.http.maxBatch ?? 5, Math.ceil(max / 3))
    const scarce = budgets.some(
      (other) => other.limit.isQuota && pacer.allowanceOf(other, 'burst') - other.used < 3 * max,
    )
    if (size < 2 || scarce || max > 20_000) throw new Skip('The limits leave no room for such a burst.', 'contract')
    const { opening } = await client.sessions.live({ key, revision })
    if (opening?.status === 401) throw new Skip(`The server refused the key ${key.label}.`, 'key', opening)

    const trial = (): Promise<string> => drainInBatches(run, { key, revision, size, budget })
    return trial().catch(async (failure) => {
      await tryAgain(run, limit, failure, trial)
      throw failure
    })
  },
)
