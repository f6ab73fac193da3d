import { DEAD_ROLES, type Key } from '../config/target.js'
import { unknownKeyLike } from '../generate/lookalikes.js'
import { defineCheck, defineChecks, perRun } from '../run/check.js'
import type { Run } from '../run/run.js'
import { advise, demand, demandStatus, Failure, Warning } from '../run/verdict.js'
import type { Reply } from '../wire/http.js'
import { initialize, type Message, MODERN, request, succeeded, toolCall } from '../wire/messages.js'
import { compareAnswers } from './likeness.js'

const MALFORMED_KEY = { token: 'not-a-key', label: 'malformed' }

const unknownKey = perRun((run) => unknownKeyLike(run.target.key, run.setting.secrets))
const unknownKeyReply = perRun((run) => knock(run, unknownKey(run)))

/** The first request of a client, which no server can refuse for lack of a session. */
export function firstMessage(run: Run): Message {
  const { revision } = run.client
  return { ...(revision === MODERN ? request('server/discover') : initialize(revision)), id: 1 }
}

export function knock(run: Run, key: Key | undefined): Promise<Reply> {
  return run.client.send({ key, body: firstMessage(run) })
}

/** What an intruder would ask, within the session of a real key where the server has sessions. */
async function demandLockedOut(run: Run, key: Key | undefined, occasion: string): Promise<void> {
  const session = await run.client.session({ key: run.target.key })
  const tool = run.tools.find((tool) => tool.kind === 'reading' && !run.permissions.objectionTo(tool))
  const call = toolCall(tool?.name ?? 'no_such_tool', tool?.example ?? {})
  // Each dead key spends the address budget, so it asks only once.
  for (const body of key ? [call] : [request('tools/list'), call]) {
    demandStatus(await run.client.send({ key, session, body }), 401, `for ${body.method} ${occasion}`)
  }
}

export const authChecks = [
  defineCheck({ id: 'auth.no-key', rule: 'A request without a key gets 401, within a session too.' }, async (run) => {
    demandStatus(await knock(run, undefined), 401, 'without a key')
    await demandLockedOut(run, undefined, 'without a key')
    const session = await run.client.spareSession(run.target.key)
    if (session) {
      const reply = await run.client.send({ method: 'DELETE', session })
      demand(reply.status >= 400, 'a refusal to end a session without a key', reply)
    }
    if ((await run.revisions()).includes(MODERN)) {
      demandStatus(
        await run.client.send({ revision: MODERN, body: request('tools/list') }),
        401,
        `without a key in ${MODERN}`,
      )
    }
  }),

  defineCheck({ id: 'auth.unknown-key', rule: 'A key that differs only at its end gets 401.' }, async (run) => {
    demandStatus(await unknownKeyReply(run), 401, 'for an unknown key')
    await demandLockedOut(run, unknownKey(run), 'with an unknown key')
  }),

  defineCheck({ id: 'auth.challenge', rule: 'A 401 carries a Bearer challenge in WWW-Authenticate.' }, async (run) => {
    for (const reply of [await knock(run, undefined), await unknownKeyReply(run)]) {
      demandStatus(reply, 401, 'with a challenge')
      // HTTP demands the header of every 401, but MCP only where OAuth is offered.
      const Verdict = run.contract.http.oauth ? Failure : Warning
      const challenged = /(^|,\s*)Bearer\b/i.test(reply.headers['www-authenticate'] ?? '')
      if (!challenged) throw new Verdict('WWW-Authenticate: Bearer', reply)
    }
  }),

  defineChecks(
    {
      id: 'auth.dead-keys',
      rule: 'A malformed, revoked, expired or unverified key gets the same 401 as an unknown one.',
      needs: 'keys.revoked; keys.expired and keys.unverified where they exist',
    },
    (run) => [...DEAD_ROLES.filter((role) => role === 'revoked' || run.target.keys[role][0]), 'malformed' as const],
    async (run, role) => {
      const key = role === 'malformed' ? MALFORMED_KEY : run.keyFor(role)
      const unknown = unknownKey(run)
      const { reply, difference } = await compareAnswers(
        () => knock(run, key),
        () => knock(run, unknown),
        [key.token, unknown.token],
        await unknownKeyReply(run),
      )
      demandStatus(reply, 401, `for the ${role} key`)
      demand(!difference, 'the same answer as for an unknown key', reply, difference)
      const usual = (await unknownKeyReply(run)).headers
      const telling = Object.keys(reply.headers).filter((name) => !(name in usual) && !/cookie|ratelimit/.test(name))
      demand(telling.length === 0, 'the same headers as for an unknown key', reply, `also ${telling.join(', ')}`)
    },
  ),

  defineCheck({ id: 'auth.live-keys', rule: 'Every primary and other key is served by every URL.' }, async (run) => {
    const { keys, urls } = run.target
    for (const key of [...keys.primary, ...keys.other]) {
      for (const url of urls) {
        const { opening } = await run.client.session({ key, url })
        demand(opening && succeeded(opening), `a result for the key ${key.label}`, opening)
      }
    }
  }),

  defineCheck({ id: 'auth.scheme-case', rule: 'The scheme "bearer" works in lower case. A warning.' }, async (run) => {
    const reply = await run.send({ headers: { authorization: `bearer ${run.target.key.token}` } })
    advise(succeeded(reply), 'a result, as HTTP ignores the case of a scheme', reply)
  }),
]
