import { anonymousKeyOf, isClosedToAnonymous } from '../config/anonymous.js'
import { DEAD_ROLES, isBare, isBearer, type Key } from '../config/target.js'
import { unknownKeyLike } from '../generate/lookalikes.js'
import { type Check, defineCheck, defineChecks, perRun, withTraits } from '../run/check.js'
import type { Run } from '../run/run.js'
import { isPrivate } from '../run/visibility.js'
import type { Tool } from '../tools/tool.js'
import { advise, CutShort, demand, Failure, Skip, Warning } from '../verdict.js'
import type { Reply } from '../wire/http.js'
import type { Message } from '../wire/json-rpc.js'
import { firstMessage, isRefusal, MODERN, refusesKey, request, succeeded, toolCall } from '../wire/messages.js'
import { compareAnswers } from './likeness.js'

const MALFORMED_KEY = { token: 'not-a-key', label: 'malformed' }
const KEY_HEADER_NAMES = /api.?key|token/i

export const unknownKey = perRun((run) => unknownKeyLike(run.target.key, run.setting.secrets))
export const unknownKeyReply = perRun((run) => knock(run, unknownKey(run)))
export const keylessReply = perRun((run) => knock(run, undefined))

function isGuarded({ contract }: Run, { name, declared }: Tool): boolean {
  if (anonymousKeyOf(contract)) return isClosedToAnonymous(contract, name)
  const takesPrivateId = Object.values(declared?.ids ?? {}).some((resource) => isPrivate(contract, resource))
  return takesPrivateId || Boolean(declared?.scopes?.length)
}

function intrudersTool(run: Run): Tool | undefined {
  const guarded = run.contract.auth.anonymous ? run.tools.filter((tool) => isGuarded(run, tool)) : []
  const plain = run.tools.filter((tool) => run.permissions.isPlainRead(tool))
  // Where the contract opens every harmless tool, only another one shows a refusal.
  const permitted = anonymousKeyOf(run.contract) && guarded.find((tool) => !run.permissions.objectionTo(tool))
  return run.permissions.harmlessAmong(guarded) ?? permitted ?? run.permissions.harmlessAmong([...plain, ...run.tools])
}

function intrudersCall(run: Run): Message {
  const tool = intrudersTool(run)
  return toolCall(tool?.name ?? 'no_such_tool', tool?.example ?? {}, 'intruder')
}

/** The first request that a key is needed for: the opening or, where anybody may connect, a call. */
async function knock(run: Run, key: Key | undefined): Promise<Reply> {
  const { client, contract } = run
  if (!contract.auth.anonymous) return client.send({ key, body: firstMessage(client.revision) })
  const session = await client.sessions.open({ key })
  const opening = session.opening as Reply
  return succeeded(opening) ? client.send({ key, session, body: intrudersCall(run) }) : opening
}

/** MCP prescribes 401 only where there is OAuth. A contract prescribes it too, unless it lets dead keys differ. */
function demand401(run: Run, reply: Reply, occasion: string): void {
  if (reply.status === 401) return
  const { auth, http } = run.contract
  const isFreeToChoose = (auth.uniform === false && !http.oauth) || !isBearer(run.target)
  // Gateways commonly refuse a key in a header of their own with 403.
  if (reply.status === 403 && !isBearer(run.target)) return
  throw new (isFreeToChoose && isRefusal(reply) ? Warning : Failure)(`401 ${occasion}`, reply)
}

/** Skips where nothing that the kit may send needs a key, as then no key can be told from another. */
async function assertNeedsKey(run: Run): Promise<void> {
  run.assertTakesKeys()
  // Such a contract promises that a bad key is never taken for none.
  if (!anonymousKeyOf(run.contract)) await assertRefusesKeyless(run)
}

async function assertRefusesKeyless(run: Run): Promise<void> {
  const reply = await keylessReply(run)
  if (refusesKey(reply)) return
  if (!run.contract.auth.anonymous) return assertKeyIsNotInHeaders(run)
  const tool = intrudersTool(run)
  if (!tool || !isGuarded(run, tool)) throw new Skip('The server serves callers without a key.', 'contract')
}

async function assertKeyIsNotInHeaders(run: Run): Promise<void> {
  const name = Object.keys(run.target.headers).find((header) => KEY_HEADER_NAMES.test(header))
  if (!name || succeeded(await bareKnock(run, name))) return
  throw new CutShort(
    `The server takes headers.${name} for the key. Move it to keys, and write auth: { header: ${name} }.`,
  )
}

function bareKnock({ client }: Run, without: string): Promise<Reply> {
  return client.send({ body: firstMessage(client.revision), headers: { [without]: undefined } })
}

/** What an intruder would ask, within the session of a real key where the server has sessions. */
async function demandLockedOut(run: Run, key: Key | undefined, occasion: string): Promise<void> {
  const { sessions } = run.client
  const owner = { key: run.target.key }
  // A server may have ended the session that the last intruder used.
  if ((await sessions.shared(owner)).id) await run.send()
  const session = await sessions.shared(owner)
  // Each dead key spends the address budget, so it asks only once.
  const bodies = key || run.contract.auth.anonymous ? [intrudersCall(run)] : [request('tools/list'), intrudersCall(run)]
  for (const body of bodies) {
    const reply = await run.client.send({ key, session, body })
    // An answer under 200 has got past the door, whatever the tool then said.
    const place = `for ${body.method} ${occasion}${session.id ? ", in a real key's session" : ''}`
    demand(reply.status !== 200 || (await keylessReply(run)).status === 200, `401 ${place}`, reply)
    // A session that belongs to its key does not exist for anybody else.
    if (!session.id || reply.status !== 404) demand401(run, reply, place)
  }
  if (key || !session.id) return
  const reply = await run.client.send({ method: 'DELETE', session })
  if (reply.status < 400) sessions.unshare(owner)
  demand(reply.status >= 400, 'a refusal to end a session without a key', reply)
}

function assertBearer(run: Run): void {
  run.assertTakesKeys()
  if (!isBearer(run.target)) throw new Skip('The keys are not bearer tokens.', 'contract')
}

const noKeyCheck = defineCheck(
  { id: 'auth.no-key', rule: 'A request without a key gets 401, within a session too.' },
  async (run) => {
    const { contract } = run
    run.assertTakesKeys()
    const reply = await keylessReply(run)
    const isUnexpected = !contract.origin && contract.auth.anonymous && reply.status === 200
    advise(!isUnexpected, 'a refusal without a key, as the kit was given one. If anybody may call, unset it', reply)
    await assertRefusesKeyless(run)
    demand401(run, reply, 'without a key')
    await demandLockedOut(run, undefined, 'without a key')
    if (contract.auth.anonymous) return 'Anybody may connect, and a call needs a key.'
    if (!(await run.revisions()).includes(MODERN)) return undefined
    const modern = await run.client.send({ revision: MODERN, body: request('tools/list') })
    return demand401(run, modern, `without a key in ${MODERN}`)
  },
)

const deadKeysCheck = defineChecks(
  {
    id: 'auth.dead-keys',
    rule: 'A malformed, revoked, expired or unverified key gets 401: the same as an unknown one, unless auth.uniform is false.',
    needs: 'keys.revoked; keys.expired and keys.unverified where they exist',
  },
  async (run) => {
    await assertNeedsKey(run)
    return [...DEAD_ROLES.filter((role) => role === 'revoked' || run.target.keys[role][0]), 'malformed' as const]
  },
  async (run, role) => {
    const key = role === 'malformed' ? MALFORMED_KEY : run.keyFor(role)
    if (run.contract.auth.uniform === false) return demand401(run, await knock(run, key), `for the ${role} key`)
    const unknown = unknownKey(run)
    const { reply, difference } = await compareAnswers(
      () => knock(run, key),
      () => knock(run, unknown),
      [key.token, unknown.token],
      await unknownKeyReply(run),
    )
    demand401(run, reply, `for the ${role} key`)
    demand(!difference, 'the same answer as for an unknown key', reply, difference)
    const usual = (await unknownKeyReply(run)).headers
    const telling = Object.keys(reply.headers).filter((name) => !(name in usual) && !/cookie|ratelimit/.test(name))
    demand(telling.length === 0, 'the same headers as for an unknown key', reply, `also ${telling.join(', ')}`)
  },
)

const oneRequestChecks = [
  noKeyCheck,

  defineCheck({ id: 'auth.unknown-key', rule: 'A key that differs only at its end gets 401.' }, async (run) => {
    await assertNeedsKey(run)
    demand401(run, await unknownKeyReply(run), 'for an unknown key')
    await demandLockedOut(run, unknownKey(run), 'with an unknown key')
  }),

  defineCheck({ id: 'auth.challenge', rule: 'A 401 carries a Bearer challenge in WWW-Authenticate.' }, async (run) => {
    assertBearer(run)
    await assertNeedsKey(run)
    const replies = [await keylessReply(run), await unknownKeyReply(run)].filter(({ status }) => status === 401)
    if (replies.length === 0) throw new Skip('No request got 401.', 'circumstance')
    for (const reply of replies) {
      // HTTP demands the header of every 401, but MCP only where OAuth is offered.
      const Verdict = run.contract.http.oauth ? Failure : Warning
      const challenged = /(^|,\s*)Bearer\b/i.test(reply.headers['www-authenticate'] ?? '')
      if (!challenged) throw new Verdict('WWW-Authenticate: Bearer', reply)
    }
  }),

  defineCheck({ id: 'auth.live-keys', rule: 'Every primary and other key is served by every URL.' }, async (run) => {
    run.assertTakesKeys()
    const { keys, urls } = run.target
    for (const key of [...keys.primary, ...keys.other]) {
      for (const url of urls) {
        const { opening } = await run.client.sessions.shared({ key, url })
        const isMistyped = isBare(run.target) && opening && refusesKey(opening)
        if (isMistyped) throw new CutShort('The server refused the key in MCP_OTHER_KEY.', opening)
        demand(opening && succeeded(opening), `a result for the key ${key.label}`, opening)
      }
    }
  }),

  defineCheck({ id: 'auth.scheme-case', rule: 'The scheme "bearer" works in lower case. A warning.' }, async (run) => {
    assertBearer(run)
    await assertNeedsKey(run)
    const reply = await run.send({ headers: { authorization: `bearer ${run.target.key.token}` } })
    advise(succeeded(reply), 'a result, as HTTP ignores the case of a scheme', reply)
  }),
]

export const authChecks: Check[] = [...withTraits({ isOneRequest: true }, oneRequestChecks), deadKeysCheck]
