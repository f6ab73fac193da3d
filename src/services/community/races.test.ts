import { describe, expect, onTestFinished, test } from 'vitest'
import { POSTGRES } from '../../test-support/database.js'
import { closeNow, handlerSession, joinMany, useCommunity } from './test-support/community.js'

// Each test keeps one transaction open, sees the other side wait for it, and only then lets it end.
describe.skipIf(!POSTGRES)('races', () => {
  const server = useCommunity()

  function begin(member) {
    const session = handlerSession(server, member)
    onTestFinished(() => session.close())
    return session
  }

  function untilWaiting(count) {
    const waiting = () =>
      server.sql`select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`
    return expect.poll(waiting, { interval: 10, timeout: 20_000 }).toHaveLength(count)
  }

  test('of two votes at once by one member, one counts', async () => {
    const [ada, bo] = await joinMany(server, 2)
    const proposalId = await ada.propose()
    const first = begin(bo)
    await first.sql`insert into votes (proposal_id, choice) values (${proposalId}, 'abstain')`
    const votes = ['yes', 'no'].map((choice) => ada.call('cast_vote', { proposalId, choice }))
    await untilWaiting(2)
    await first.commit()

    const replies = await Promise.all(votes)
    expect(replies.map(({ code }) => code).toSorted()).toEqual(['already_voted', undefined])
    const { choice } = replies.find(({ output }) => output).output
    const { tally, myVote } = await ada.proposal(proposalId)
    expect({ tally, myVote }).toEqual({ tally: { yes: 0, no: 0, abstain: 1, [choice]: 1 }, myVote: choice })
  })

  test('at closing time a vote in hand counts, one still waiting does not, and a closed tally is final', async () => {
    const [ada, bo] = await joinMany(server, 2)
    const proposalId = await ada.propose()
    const inTime = begin(ada)
    await inTime.sql`insert into votes (proposal_id, choice) values (${proposalId}, 'yes')`
    const late = bo.call('cast_vote', { proposalId, choice: 'no' })
    await untilWaiting(1)
    await closeNow(server, proposalId)
    const read = bo.proposal(proposalId)
    await untilWaiting(2)
    await inTime.commit()

    expect((await late).code).toBe('proposal_closed')
    expect(await read).toMatchObject({ status: 'closed', tally: { yes: 1, no: 0, abstain: 0 } })
  })

  test.each([
    ['commit', 'thread_locked', 0],
    ['close', undefined, 1],
  ])('a reply waits for a lock under way, and after its %s gets %s', async (ending, code, replyCount) => {
    const [ada, bo] = await joinMany(server, 2)
    const threadId = await ada.startThread()
    const locking = begin(ada)
    await locking.sql`update threads set locked_at = now() where id = ${threadId}`
    const reply = bo.call('reply_to_thread', { threadId, body: 'Just now' })
    await untilWaiting(1)
    await locking[ending]()

    expect((await reply).code).toBe(code)
    expect((await ada.ok('read_thread', { threadId })).replyCount).toBe(replyCount)
    expect(await ada.inbox()).toHaveLength(1 + replyCount)
  })

  test('a lock waits for a reply under way, and is dated after it', async () => {
    const [ada, bo] = await joinMany(server, 2)
    const threadId = await ada.startThread()
    const replying = begin(bo)
    await replying.sql`insert into replies (thread_id, body) values (${threadId}, 'First')`
    const lock = ada.ok('lock_thread', { threadId })
    await untilWaiting(1)
    await replying.sql`insert into replies (thread_id, body) values (${threadId}, 'Second')`
    await replying.commit()

    const { lockedAt } = await lock
    const { replies } = await ada.ok('read_thread', { threadId })
    expect(replies.map(({ createdAt }) => createdAt <= lockedAt)).toEqual([true, true])
  })

  test("a reply and the deletion of the thread's author both go through", async () => {
    const [ada, bo] = await joinMany(server, 2)
    const threadId = await ada.startThread()
    const replying = begin(bo)
    await replying.sql`select from threads where id = ${threadId} for no key update`
    const removal = server.accounts.remove(ada.account)
    await untilWaiting(1)
    await replying.sql`insert into replies (thread_id, body) values (${threadId}, 'Goodbye')`
    await replying.commit()
    await removal
    expect(await bo.ok('read_thread', { threadId })).toMatchObject({ author: null, replyCount: 1 })
  })
})
