import { isObject, valueAt } from '../json.js'
import { type Check, defineCheck, defineChecks, perRun, withTraits } from '../run/check.js'
import { connect } from '../run/connect.js'
import type { Run } from '../run/run.js'
import { advise, declared, demand, demandStatus, Skip } from '../verdict.js'
import { isStream, type Reply } from '../wire/http.js'
import { isResponse, type Message } from '../wire/json-rpc.js'
import * as rpc from '../wire/messages.js'

const { MODERN } = rpc
const NO_SUCH_REVISION = '2099-01-01'

function perRevision(id: string, rule: string, trial: (run: Run, revision: string) => Promise<void>): Check {
  return defineChecks({ id, rule }, (run) => run.revisions(), trial)
}

async function openingOf(run: Run, revision: string): Promise<Reply> {
  return (await run.client.sessions.shared({ key: run.target.key, revision })).opening as Reply
}

function demandError(reply: Reply, status: number, code: number, occasion: string): void {
  const holds = reply.status === status && rpc.answerIn(reply)?.error?.code === code
  demand(holds, `${status} with error ${code} ${occasion}`, reply)
}

export const connectCheck = defineCheck(
  { id: 'protocol.connect', rule: 'The endpoint opens a connection and lists its tools. Every run starts with this.' },
  connect,
)

const unknownOpening = perRun((run) => run.send({ session: {}, body: rpc.initialize(NO_SUCH_REVISION) }))

export const protocolChecks = withTraits({ isOneRequest: true }, [
  perRevision('protocol.handshake', 'Each revision opens as its specification says.', async (run, revision) => {
    const reply = await openingOf(run, revision)
    const result = rpc.resultIn(reply)
    demand(result, `a result for the opening of ${revision}`, reply)
    demand(!run.offersTools || isObject(valueAt(result, ['capabilities', 'tools'])), 'capabilities.tools', reply)
    if (revision === MODERN) {
      const versions = result.supportedVersions
      return demand(Array.isArray(versions) && versions.includes(MODERN), `${MODERN} in supportedVersions`, reply)
    }
    demand(result.protocolVersion === revision, `protocolVersion ${revision}`, reply)
    const named = ['name', 'version'].every((field) => typeof valueAt(result.serverInfo, [field]) === 'string')
    demand(named, 'serverInfo with a name and a version', reply)
  }),

  defineCheck({ id: 'protocol.identity', rule: "The server gives the contract's name. A warning." }, async (run) => {
    const reply = await openingOf(run, run.client.revision)
    declared(run.contract.origin, 'a name')
    advise(
      rpc.serverNameIn(reply) === run.contract.name,
      `the name ${run.contract.name}. Is this the right contract?`,
      reply,
    )
  }),

  perRevision(
    'protocol.responses',
    "A request gets one well-formed response of its revision, with the request's id.",
    async (run, revision) => {
      const second = run.offersTools ? rpc.request('tools/list') : run.idleRequest(revision)
      for (const body of [run.idleRequest(revision, 0), { ...second, id: 'id-"é"' }]) {
        const reply = await run.send({ revision, body })
        const typed = isStream(reply.headers) || /^application\/json/i.test(reply.headers['content-type'] ?? '')
        demand(reply.status === 200 && typed, '200 with JSON or an event stream', reply)
        const [answer, ...surplus] = reply.messages.filter(isResponse)
        const wellFormed = answer?.jsonrpc === '2.0' && answer.id === body.id && !answer.error && surplus.length === 0
        demand(wellFormed && isObject(answer.result), `one JSON-RPC result with id ${JSON.stringify(body.id)}`, reply)
        const { tools, resultType, ttlMs, cacheScope } = answer.result
        if (body.method === 'tools/list') demand(Array.isArray(tools), 'a list of tools', reply)
        const isEmpty = Object.keys(answer.result).every((name) => name === '_meta')
        demand(body.method !== 'ping' || isEmpty, 'an empty result for ping', reply)
        if (revision !== MODERN) continue
        const cacheable = Number.isInteger(ttlMs) && (cacheScope === 'public' || cacheScope === 'private')
        demand(resultType === 'complete' && cacheable, 'resultType, ttlMs and cacheScope', reply)
      }
    },
  ),

  defineChecks(
    { id: 'protocol.notifications', rule: 'A notification gets 202 and no body.' },
    async (run) => (await run.revisions()).filter((revision) => revision !== MODERN),
    async (run, revision) => {
      const { initialized } = await run.client.sessions.shared({ key: run.target.key, revision })
      if (!initialized) throw new Skip('The revision did not open.', 'circumstance')
      demand(initialized.status === 202 && initialized.text === '', '202 with no body', initialized)
    },
  ),

  perRevision('protocol.unknown-method', 'An unknown method gets error -32601.', async (run, revision) => {
    const reply = await run.send({ revision, body: rpc.request('no/such-method') })
    if (revision === MODERN) return demandError(reply, 404, -32601, 'for an unknown method')
    demand(reply.status < 500 && rpc.answerIn(reply)?.error?.code === -32601, 'error -32601', reply)
  }),

  perRevision(
    'protocol.unknown-version',
    'A revision that does not exist is never agreed to, and gets 400 in the version header.',
    async (run, revision) => {
      const headers = { 'mcp-protocol-version': NO_SUCH_REVISION }
      if (revision === MODERN) {
        const body = rpc.withMeta(rpc.request('tools/list'), { [`${rpc.META}protocolVersion`]: NO_SUCH_REVISION })
        return demandError(await run.send({ revision, headers, body }), 400, -32022, 'for an unknown version')
      }
      const reply = await unknownOpening(run)
      const offered = rpc.resultIn(reply)?.protocolVersion
      demand(rpc.isRefusal(reply) || (offered && offered !== NO_SUCH_REVISION), 'a revision that it supports', reply)
      if (rpc.isRecent(revision)) demandStatus(await run.send({ revision, headers }), 400, 'for an unknown version')
    },
  ),

  defineCheck(
    {
      id: 'protocol.mirrored-headers',
      rule: 'A header that is missing or unlike the body gets 400, so that a gateway cannot be misled.',
      needs: `revision ${MODERN}`,
    },
    async (run) => {
      if (!(await run.revisions()).includes(MODERN)) throw new Skip(`The server does not offer ${MODERN}.`, 'contract')
      const listing = run.idleRequest(MODERN)
      const tool = run.permissions.harmlessAmong(run.tools)
      const flaws: [Message, string, string | undefined][] = [
        [listing, 'mcp-method', undefined],
        [listing, 'mcp-method', 'prompts/list'],
        [rpc.toolCall(tool?.name ?? 'no_such_tool', tool?.example ?? {}), 'mcp-name', 'another_tool'],
      ]
      for (const [body, header, value] of flaws) {
        const reply = await run.send({ revision: MODERN, body, headers: { [header]: value } })
        demandError(reply, 400, -32020, `when ${header} is ${value ?? 'missing'}`)
      }
    },
  ),

  defineCheck(
    { id: 'protocol.capabilities', rule: 'A server that declares resources or prompts lists them. A warning.' },
    async (run) => {
      const capabilities = rpc.resultIn(await openingOf(run, run.client.revision))?.capabilities
      const offered = ['resources', 'prompts'].filter((name) => valueAt(capabilities, [name]))
      if (offered.length === 0) throw new Skip('The server declares no resources or prompts.', 'contract')
      for (const name of offered) {
        const reply = await run.send({ body: rpc.request(`${name}/list`) })
        const items = rpc.resultIn(reply)?.[name]
        const isNamed = (item: unknown): boolean => typeof valueAt(item, ['name']) === 'string'
        advise(Array.isArray(items) && items.every(isNamed), `a list of named ${name}`, reply)
      }
    },
  ),
])
