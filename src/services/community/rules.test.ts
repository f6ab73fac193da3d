import { beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { refusalIn } from '../../store/isolation.js'
import { POSTGRES } from '../../test-support/database.js'
import { closeNow, handlerSession, join, joinMany, useCommunity } from './test-support/community.js'

const server = useCommunity()

describe('a careless handler', () => {
  const FORBIDDEN = '42501'
  const RAISED = 'P0001'
  const ids = {}
  const bo = {}

  beforeAll(async () => {
    const ada = await join(server)
    Object.assign(bo, await join(server))
    Object.assign(ids, { ADA: ada.accountId, OPEN: await ada.startThread(), LOCKED: await bo.startThread() })
    Object.assign(ids, { VOTED: await ada.propose(), CLOSED: await ada.propose() })
    await bo.ok('lock_thread', { threadId: ids.LOCKED })
    for (const voter of [ada, bo]) await voter.ok('cast_vote', { proposalId: ids.VOTED, choice: 'yes' })
    await closeNow(server, ids.CLOSED)
  })

  function run(statement) {
    const text = statement.replace(/\b[A-Z]+\b/g, (name) => `'${ids[name]}'`)
    const session = handlerSession(server, bo)
    return session.asHandler((sql) => sql.unsafe(text)).finally(() => session.close())
  }

  test.each([
    ["insert into replies (thread_id, body) values (LOCKED, 'x')", 'thread_locked'],
    ['update threads set locked_at = now()', 'not_thread_author'],
    ['update threads set locked_at = null where id = LOCKED', RAISED],
    ["insert into votes (proposal_id, choice) values (VOTED, 'no')", 'already_voted'],
    ["insert into votes (proposal_id, choice) values (CLOSED, 'no')", 'proposal_closed'],
    ["insert into proposals (title, body, closes_at) values ('x', 'x', now() - interval '1s')", 'invalid_closing_time'],
    [
      "insert into threads (title, body, mentioned) select 'x', 'x', array_agg(gen_random_uuid()) from generate_series(1, 11)",
      'too_many_mentions',
    ],
    ["insert into threads (title, body, author_id) values ('x', 'x', ADA)", FORBIDDEN],
    ["insert into replies (thread_id, body, author_id) values (OPEN, 'x', ADA)", FORBIDDEN],
    ["insert into proposals (title, body, created_at) values ('x', 'x', now())", FORBIDDEN],
    ["insert into votes (proposal_id, choice, voter_id) values (VOTED, 'no', null)", FORBIDDEN],
    ["insert into notifications (account_id, title, excerpt) values (ADA, 'x', 'x')", FORBIDDEN],
    ["select notify_of_post(gen_random_uuid(), array[ADA::uuid], null, null, null, 'x', 'x')", FORBIDDEN],
    ["update threads set body = 'x'", FORBIDDEN],
    ["update replies set body = 'x'", FORBIDDEN],
    ["update proposals set closes_at = now() + interval '1 day'", FORBIDDEN],
    ["update votes set choice = 'no'", FORBIDDEN],
    ...['threads', 'replies', 'proposals', 'votes', 'notifications'].map((table) => [
      `delete from ${table}`,
      FORBIDDEN,
    ]),
  ])('cannot %s', async (statement, refusal) => {
    const outcome = await run(statement).catch((error) => refusalIn(error)?.code ?? error.code)
    expect(outcome).toBe(refusal)
  })

  test('reaches only its own votes and notifications without a WHERE clause', async () => {
    const own = [{ id: bo.accountId }]
    expect([...(await run('select voter_id as id from votes'))]).toEqual(own)
    expect([...(await run('update notifications set read_at = now() returning account_id as id'))]).toEqual(own)
  })

  test('does not stop the operator from moderating', async () => {
    const threadId = await bo.startThread()
    await server.sql`update threads set locked_at = now() where id = ${threadId}`
    expect((await bo.call('reply_to_thread', { threadId, body: 'x' })).code).toBe('thread_locked')
  })
})

// Each test keeps one transaction open, sees the other side wait for it, and only then lets it end.
describe.skipIf(!POSTGRES)('races', () => {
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
