import { Session } from '../../../store/session.js'
import { succeeding, useServer } from '../../../test-support/server.js'
import community from '../index.js'

/** For tests that are not about limits, and make many members from one address. */
const ROOMY = { limits: { 'acting-calls': { max: 1000 }, connections: { max: 1000 } } }

export const useCommunity = (options = { overlay: ROOMY }) => useServer(community, options)

/** A new member. `ok` calls a tool that must succeed, and gives its output. */
export async function join(server, options) {
  const member = await server.caller(options)
  const ok = succeeding(member)
  return {
    ...member,
    ok,
    startThread: async (body = 'Body') => (await ok('start_thread', { title: 'Title', body })).threadId,
    propose: async (body = 'Body') => (await ok('open_proposal', { title: 'Title', body })).proposalId,
    inbox: async () => (await ok('list_notifications')).notifications,
    proposal: async (id) => (await ok('get_docket')).proposals.find(({ proposalId }) => proposalId === id),
  }
}

export const joinMany = (server, count) => Promise.all(Array.from({ length: count }, () => join(server)))

/** A transaction with the very rights that a handler has when this member calls. */
export function handlerSession(server, { accountId }) {
  const session = new Session(server.runtime.database, { accountId, user: null }, 30_000)
  session.allowWrites()
  return session
}

export const closeNow = (server, proposalId) =>
  server.sql`update proposals set closes_at = clock_timestamp() where id = ${proposalId}`
