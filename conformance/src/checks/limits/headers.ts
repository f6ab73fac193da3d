import type { Send } from '../../client/send.js'
import { countsNewKeys, dependsOnPlan, maxFor } from '../../config/limit.js'
import { type Key, takesKeys } from '../../config/target.js'
import { counted } from '../../config/units.js'
import { limitsBehind } from '../../limits/announced.js'
import { defineCheck, perRun } from '../../run/check.js'
import type { Run } from '../../run/run.js'
import { declared, demand, Failure, orSkip, Skip } from '../../verdict.js'
import type { Reply } from '../../wire/http.js'
import { firstMessage, isToolError, succeeded } from '../../wire/messages.js'
import { hasRateLimitFields, InvalidField, rateLimitFieldsOf } from '../../wire/rate-limit-fields.js'
import { codeIn, detailIn } from '../../wire/sentences.js'
import { unknownKey } from '../auth.js'

export const shownFields = ({ headers }: Reply): string =>
  `RateLimit-Policy: ${headers['ratelimit-policy'] ?? '(none)'}, and RateLimit: ${headers.ratelimit ?? '(none)'}`

/** Whether the answer came after the key's limits were looked at, and the key has one that could be named. */
function owesFields({ contract }: Run, { plan }: Key, reply: Reply): boolean {
  const [ofKeys, ofUse] = [contract.limits.filter(countsNewKeys), contract.limits.filter((one) => !countsNewKeys(one))]
  if (!ofUse.some((limit) => (plan || !dependsOnPlan(limit)) && maxFor(limit, plan) < Infinity)) return false
  if (reply.status !== 429) {
    return reply.status === 202 || succeeded(reply) || isToolError(reply) || codeIn(reply) === 'not_in_plan'
  }
  // A limit on new keys refuses before the key is known.
  return ofKeys.length === 0 || ofUse.some(({ name }) => name === detailIn(reply, undefined, 'limit'))
}

/** False if the answer has no fields, and need not. */
function judge(run: Run, send: Send, reply: Reply): boolean {
  const { contract, client } = run
  const holds = (condition: unknown, expected: string): void => demand(condition, expected, reply, shownFields(reply))
  const isPresent = hasRateLimitFields(reply)
  holds(reply.status !== 401 || !isPresent, 'no RateLimit headers on a 401')
  const asked = client.demandOf(send)
  const { key } = asked
  if (send.method || !key?.account) return false
  holds(isPresent || !owesFields(run, key, reply), `RateLimit and RateLimit-Policy on this ${reply.status}`)
  if (!isPresent) return false

  const fields = rateLimitFieldsOf(reply)
  if (fields instanceof InvalidField) throw new Failure(fields.message, reply, shownFields(reply))
  const named = fields.policies.flatMap((policy) => {
    const limits = limitsBehind(contract, policy, key.plan)
    holds(limits.length > 0, `"${policy.name}" to have the numbers of a limit that the contract enforces on this key`)
    return limits
  })
  const drawnOn = client.pacer.chargesOf(asked).flatMap(([{ limit }]) => (countsNewKeys(limit) ? [] : [limit]))
  const isSure =
    succeeded(reply) && asked.messages === 1 && drawnOn.length > 0 && (key.plan || !drawnOn.some(dependsOnPlan))
  const names = drawnOn.map(({ name }) => name).join(' or ')
  holds(
    !isSure || drawnOn.some((limit) => named.includes(limit)),
    `a policy for ${names}, which this request counts under`,
  )
  return true
}

/** Judges each answer as it comes, and keeps the first failure. */
const watchOf = perRun((run) => {
  const watch: { read: number; failure?: Failure } = { read: 0 }
  run.client.listeners.push((send, reply) => {
    try {
      if (judge(run, send, reply)) watch.read++
    } catch (error) {
      if (!(error instanceof Failure)) throw error
      watch.failure ??= error
    }
  })
  return watch
})

export const headersCheck = defineCheck(
  {
    id: 'limits.headers',
    rule: "Every admitted or limited answer has RateLimit and RateLimit-Policy, in the IETF draft's form and with the contract's numbers. No 401 has them.",
    needs: 'http.rateLimitHeaders',
    prepare: async (run) => run.contract.http.rateLimitHeaders && watchOf(run),
  },
  async (run) => {
    const { contract, target, client } = run
    declared(contract.http.rateLimitHeaders, 'http.rateLimitHeaders')
    const watch = watchOf(run)
    // In case no other check has run.
    if (watch.read === 0) {
      const tool = run.tools.find((tool) => run.permissions.isPlainRead(tool))
      await orSkip(() => run.send())
      if (tool) await orSkip(() => run.owner.callExample(tool))
    }
    if (takesKeys(target) && !client.refusals.some(({ status }) => status === 401)) {
      await orSkip(() => client.send({ key: unknownKey(run), session: {}, body: firstMessage(client.revision) }))
    }
    const { failure, read } = watch
    if (failure) throw Object.assign(failure, { after: run.occasions.get(failure.reply as Reply) })
    if (read === 0) throw new Skip('No request of the run counted under a limit.', 'circumstance')
    return `Read ${counted(read, 'answer')}.`
  },
)
