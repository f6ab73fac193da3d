import type { Session } from '../../client/send.js'
import { newMarker } from '../../generate/lookalikes.js'
import { defineCheck } from '../../run/check.js'
import type { Run } from '../../run/run.js'
import { advise, demand, Failure, Skip, Warning } from '../../verdict.js'
import { NoReply, type Reply } from '../../wire/http.js'
import { answerIn } from '../../wire/messages.js'
import { assertHasSessions } from '../sessions.js'
import { type Pair, pairsOf } from './pairs.js'

const ROUNDS = 8
const ROUNDS_IN_SESSION = 2
/** One lost answer may be the network's doing. */
const MOST_LOSSES = 3
const LEAST_PATIENCE = 1500

type Answer = Reply | NoReply

/** Both accounts call at once, under one request id. Either may be the one that is overtaken. */
async function collide(run: Run, pair: Pair, ownerFirst: boolean, session?: Session): Promise<[Answer, Answer]> {
  const timeoutMs = Math.min(run.target.timeoutMs, Math.max(LEAST_PATIENCE, 20 * pair.usualMs))
  const options = { id: newMarker(), timeoutMs, session }
  const sides = ownerFirst ? [pair.own, pair.other] : [pair.other, pair.own]
  const settled = await Promise.allSettled(sides.map(({ caller, tool, input }) => caller.call(tool, input, options)))
  const answers = settled.map((outcome): Answer => {
    if (outcome.status === 'fulfilled') return outcome.value
    if (outcome.reason instanceof NoReply) return outcome.reason
    throw outcome.reason
  })
  return (ownerFirst ? answers : answers.toReversed()) as [Answer, Answer]
}

/** Says whose answer went to whom, if one did. */
async function leakIn({ own, other }: Pair, answers: [Answer, Answer]): Promise<[string, Reply] | undefined> {
  const directions = [
    [own, other, answers[1], answers[0]],
    [other, own, answers[0], answers[1]],
  ] as const
  for (const [victim, receiver, reply, victimsAnswer] of directions) {
    const sign = reply instanceof NoReply ? undefined : await victim.signIn(reply)
    if (!sign) continue
    const [to, from] = [receiver, victim].map(({ caller }) => caller.key.label)
    const lost = victimsAnswer instanceof NoReply ? `. The ${from} key got none` : ''
    return [
      `a leak: the ${to} key got the answer to the ${from} key's call of ${victim.tool.name}, with ${sign}${lost}`,
      reply as Reply,
    ]
  }
  return undefined
}

const concurrentCheck = defineCheck(
  {
    id: 'isolation.concurrent',
    rule: 'Two accounts that call at the same moment, with the same request id, each get their own answer.',
    needs: 'keys.other',
  },
  async (run) => {
    const pairs = await pairsOf(run)
    const expected = 'each account to get its own answer, when both use one request id'
    let losses = 0
    for (let round = 0; round < ROUNDS; round++) {
      const pair = pairs[round % pairs.length] as Pair
      const answers = await collide(run, pair, Math.floor(round / pairs.length) % 2 === 0)
      const [leak, evidence] = (await leakIn(pair, answers)) ?? []
      demand(!leak, expected, evidence, leak)
      for (const reply of answers.filter((answer): answer is Reply => !(answer instanceof NoReply))) {
        const { id } = JSON.parse(reply.request.body as string)
        demand(answerIn(reply, id), `an answer with id ${id}`, reply)
      }
      if (answers.some((answer) => answer instanceof NoReply) && ++losses >= MOST_LOSSES) {
        const received = `no answer in ${losses} of ${round + 1} pairs, though each call is answered alone`
        throw new Failure(expected, undefined, `${received}. Answers that go by id alone can reach another account`)
      }
    }
    if (losses > 0) throw new Warning(expected, undefined, `no answer in ${losses} of ${ROUNDS} pairs`)
    if (pairs.some(({ differ }) => differ)) return `${ROUNDS} pairs of calls.`
    throw new Skip('Both accounts get the same answers, so a mix-up would not show.', 'circumstance')
  },
)

const sessionCheck = defineCheck(
  {
    id: 'isolation.session',
    rule: "One account's session id shows nothing of it to another account's key. A warning.",
    needs: 'keys.other; sessions',
  },
  async (run) => {
    await assertHasSessions(run)
    const pairs = (await pairsOf(run)).filter(({ differ }) => differ)
    if (pairs.length === 0)
      throw new Skip('Both accounts get the same answers, so a leak would not show.', 'circumstance')
    const expected = "nothing of a session's account for another account's key that sends its id"
    // Of its own, as a server may end one that it sees misused. Then it has shown nothing.
    const session = await run.client.sessions.open({ key: run.target.key })
    for (const { own, other } of pairs.filter(({ own, other }) => own.tool === other.tool)) {
      const reply = await other.caller.call(own.tool, own.input, { session })
      const sign = await own.signIn(reply)
      advise(!sign, expected, reply, `a leak: ${own.tool.name} shows ${sign}`)
    }
    // Within one session, answers find their request by its id alone.
    const [pair] = pairs as [Pair]
    for (let round = 0; round < ROUNDS_IN_SESSION; round++) {
      const [leak, evidence] = (await leakIn(pair, await collide(run, pair, round % 2 === 0, session))) ?? []
      advise(!leak, expected, evidence, `${leak}. Both called at once in one session, under one request id`)
    }
  },
)

export const crossingChecks = [concurrentCheck, sessionCheck]
