import type { Send } from '../../client/send.js'
import { valueAt } from '../../json.js'
import { defineCheck, defineChecks } from '../../run/check.js'
import type { Run } from '../../run/run.js'
import { declared, demand } from '../../verdict.js'
import type { Reply } from '../../wire/http.js'
import * as rpc from '../../wire/messages.js'
import { codeIn } from '../../wire/sentences.js'

const { BATCHING, META, MODERN, OLDEST } = rpc

/** A request that MCP leaves a server free to serve, and that a contract with this code says it refuses. */
interface Provocation {
  name: string
  code: string
  status: number
  revision?: string
  send(run: Run): Send
}

const PROVOCATIONS: Provocation[] = [
  {
    name: 'plain-text',
    code: 'unsupported_media_type',
    status: 415,
    send: () => ({ headers: { 'content-type': 'text/plain' } }),
  },
  { name: 'empty-batch', code: 'batch_not_allowed', status: 400, revision: BATCHING, send: () => ({ text: '[]' }) },
  {
    name: 'initialize-in-batch',
    code: 'batch_not_allowed',
    status: 400,
    revision: BATCHING,
    send: () => ({ body: [rpc.initialize(BATCHING), ...rpc.pings(1)] }),
  },
  {
    name: 'modern-batch',
    code: 'batch_not_allowed',
    status: 400,
    revision: MODERN,
    send: (run) => ({ body: [1, 2].map(() => rpc.inRevision(run.idleRequest(MODERN), MODERN)) }),
  },
  {
    name: 'no-capabilities',
    code: 'missing_meta',
    status: 400,
    revision: MODERN,
    send: (run) => {
      const body = run.idleRequest(MODERN)
      return { body, text: JSON.stringify(rpc.withMeta(body, { [`${META}protocolVersion`]: MODERN })) }
    },
  },
  { name: 'nameless-call', code: 'invalid_params', status: 200, send: () => ({ body: rpc.request('tools/call', {}) }) },
]

export const declaredRefusalsCheck = defineChecks(
  {
    id: 'protocol.declared-refusals',
    rule: 'A wrong content type, a batch that is ruled out and a request that lacks a part get the codes that the contract has for them.',
    needs: 'errorCodes',
    isOneRequest: true,
  },
  async (run) => {
    const { errorCodes, sentences } = run.contract
    declared(errorCodes, 'errorCodes')
    const revisions = await run.revisions()
    return PROVOCATIONS.filter(({ code, revision }) => code in sentences && (!revision || revisions.includes(revision)))
  },
  async (run, { code, status, revision, send }) => {
    const reply = await run.send({ revision, ...send(run) })
    demand(reply.status === status && codeIn(reply) === code, `${status} with the code ${code}`, reply)
  },
)

export const instructionsCheck = defineCheck(
  { id: 'protocol.instructions', rule: "The server gives agents the contract's instructions.", needs: 'instructions' },
  async (run) => {
    const promised = declared(run.contract.instructions, 'instructions')
    for (const revision of await run.revisions()) {
      const opening = (await run.client.sessions.shared({ key: run.target.key, revision })).opening as Reply
      const given = valueAt(rpc.resultIn(opening), ['instructions'])
      const isSame = typeof given === 'string' && given.trim() === promised.trim()
      demand(isSame, `the contract's instructions under ${revision}`, undefined, JSON.stringify(given) ?? 'none')
    }
  },
)

export const oldestRevisionCheck = defineCheck(
  { id: 'protocol.oldest-revision', rule: `A server that declares ${OLDEST} agrees to it.`, needs: 'protocols' },
  async (run) => {
    declared(run.contract.protocols?.includes(OLDEST), OLDEST)
    const reply = await run.send({ session: {}, revision: OLDEST, body: rpc.initialize(OLDEST) })
    demand(rpc.resultIn(reply)?.protocolVersion === OLDEST, `protocolVersion ${OLDEST}`, reply)
  },
)
