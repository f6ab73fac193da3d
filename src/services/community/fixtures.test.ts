import { expect, test } from 'vitest'
import { borrow, WITH_FIXTURES } from '../../test-support/fixtures.js'
import { rowsOf } from '../../test-support/released.js'
import { succeeding } from '../../test-support/server.js'
import { join, useCommunity } from './test-support/community.js'

const server = useCommunity({ settings: WITH_FIXTURES })
const post = { title: 'Title', body: 'Body' }

test('a set of fixtures is a community apart, and leaves no row behind', async () => {
  const member = await join(server)
  const real = { threadId: await member.startThread(), proposalId: await member.propose() }
  const before = await rowsOf(server)
  const [set, otherSet] = [await borrow(server), await borrow(server)]
  const [one, two, outsider] = [set.keys.primary, set.keys.other, otherSet.keys.primary].map(([{ token }]) =>
    server.wire(token),
  )
  const nameOf = async (caller) => (await succeeding(caller)('whoami')).username

  const body = `@${member.account} @${await nameOf(outsider)} @${await nameOf(two)}`
  const { threadId, mentioned } = await succeeding(one)('start_thread', { ...post, body })
  expect(mentioned).toEqual([await nameOf(two)])
  const { proposalId } = await succeeding(one)('open_proposal', { ...post, body })
  await succeeding(two)('reply_to_thread', { threadId, body })
  await succeeding(two)('cast_vote', { proposalId, choice: 'yes' })

  for (const [caller, ids] of [
    [one, real],
    [member, { threadId, proposalId }],
    [outsider, { threadId, proposalId }],
  ]) {
    expect((await caller.call('reply_to_thread', { threadId: ids.threadId, body })).code).toBe('not_found')
    expect((await caller.call('cast_vote', { proposalId: ids.proposalId, choice: 'no' })).code).toBe('not_found')
    const lists = [await caller.call('list_threads'), await caller.call('get_docket')]
    expect(JSON.stringify(lists.map(({ output }) => output))).not.toMatch(new RegExp(Object.values(ids).join('|')))
  }
  expect((await one.call('get_member', { username: member.account })).code).toBe('unknown_member')

  await Promise.all([set.remove(), otherSet.remove()])
  // The member's own calls have been counted meanwhile.
  const withoutCounts = (rows) =>
    Object.entries(rows).filter(([table]) => !/uses|activity|known_tokens|\.keys/.test(table))
  expect(withoutCounts(await rowsOf(server))).toEqual(withoutCounts(before))
})
