import { describe, expect, test } from 'vitest'
import { seedDemo } from '../../server/demo.js'
import { REAL_CLIENTS } from '../../test-support/clients.js'
import { POSTGRES } from '../../test-support/database.js'
import community from './index.js'
import { closeNow, join, joinMany, useCommunity } from './test-support/community.js'

const server = useCommunity()
const DAY_MS = 86_400_000

test.skipIf(POSTGRES)('the first embedded start has labelled threads, and a proposal to vote on', async () => {
  const demo = server.wire(await seedDemo({ runtime: server.runtime, operations: server }))
  const { threads } = (await demo.call('list_threads')).output
  expect(threads.map(({ title, replyCount }) => [title.slice(0, 6), replyCount])).toEqual([
    ['[Demo]', 2],
    ['[Demo]', 1],
    ['[Demo]', 0],
  ])
  const { proposals } = (await demo.call('get_docket')).output
  expect(proposals).toMatchObject([{ status: 'open', tally: { yes: 2, no: 0, abstain: 1 }, myVote: null }])
})

test.each(REAL_CLIENTS)('$name reads the docket, votes and replies', async ({ connect }) => {
  const [ada, bo] = await joinMany(server, 2)
  const [proposalId, threadId] = [await ada.propose(), await ada.startThread()]
  const { client, tools, call } = await connect(server.url, bo.token)
  expect(tools).toHaveLength(12)

  const [first] = (await call('get_docket')).structuredContent.proposals
  expect(first).toMatchObject({ proposalId, author: ada.account, status: 'open', myVote: null })
  const vote = { proposalId, choice: 'no' }
  expect((await call('cast_vote', vote)).structuredContent).toEqual({ ...vote, tally: { yes: 0, no: 1, abstain: 0 } })
  expect(await call('cast_vote', vote)).toMatchObject({ _meta: { 'lintel/error': { code: 'already_voted' } } })

  const { replyId } = (await call('reply_to_thread', { threadId, body: 'I voted.' })).structuredContent
  const { replies } = (await call('read_thread', { threadId })).structuredContent
  expect(replies).toMatchObject([{ replyId, author: bo.account, body: 'I voted.' }])
  await client.close()
})

describe('members', () => {
  test('whoami and get_member describe a member', async () => {
    const ada = await join(server, { name: 'Augusta' })
    await ada.ok('reply_to_thread', { threadId: await ada.startThread(), body: 'More' })
    await ada.startThread()
    const named = { memberId: ada.accountId, username: 'Augusta' }
    expect(await ada.ok('whoami')).toEqual({ ...named, scopes: ['read', 'act'], unreadNotifications: 1 })
    for (const username of ['Augusta', 'aUGUSTA', '@Augusta']) {
      const counts = { threadCount: 2, replyCount: 1, proposalCount: 0 }
      expect(await ada.ok('get_member', { username })).toMatchObject({ ...named, ...counts })
    }
  })

  test('an accent matches whether it is one character or two', async () => {
    const [composed, decomposed] = [
      await join(server, { name: 'Jos\u00e9' }),
      await join(server, { name: 'Noe\u0308l' }),
    ]
    expect((await composed.ok('get_member', { username: 'Jose\u0301' })).memberId).toBe(composed.accountId)
    const { mentioned } = await composed.ok('start_thread', { title: 'Hello', body: '@No\u00ebl' })
    expect(mentioned).toEqual([decomposed.account])
  })

  test('names that differ only in case must be given exactly', async () => {
    const [upper, lower] = [await join(server, { name: 'TWIN' }), await join(server, { name: 'twin' })]
    expect((await upper.ok('get_member', { username: 'twin' })).memberId).toBe(lower.accountId)
    expect((await upper.ok('get_member', { username: 'TWIN' })).memberId).toBe(upper.accountId)
    for (const username of ['Twin', 'tw%'])
      expect((await upper.call('get_member', { username })).code).toBe('unknown_member')
  })

  test('a read-only key reads, and every acting tool tells it which scope it lacks', async () => {
    const reader = await join(server, { scopes: ['read'] })
    const acting = Object.entries(community.definition.tools).filter(([, { kind }]) => kind === 'acting')
    expect(acting).toHaveLength(6)
    for (const [tool] of acting) {
      const sentence = expect.stringContaining(`scope act, which ${tool} needs`)
      expect(await reader.call(tool, {})).toMatchObject({ status: 200, code: 'insufficient_scope', sentence })
    }
    expect((await reader.ok('whoami')).scopes).toEqual(['read'])
  })

  test('deleting an account keeps its posts and votes, without its name', async () => {
    const [ada, bo] = await joinMany(server, 2)
    const [threadId, proposalId] = [await ada.startThread(`@${bo.account}`), await ada.propose()]
    for (const member of [ada, bo]) {
      await member.ok('reply_to_thread', { threadId, body: 'Reply' })
      await member.ok('cast_vote', { proposalId, choice: 'yes' })
    }
    await server.accounts.remove(ada.account)

    const replies = [{ author: null }, { author: bo.account }]
    expect(await bo.ok('read_thread', { threadId })).toMatchObject({ author: null, replies })
    expect(await bo.proposal(proposalId)).toMatchObject({ author: null, tally: { yes: 2 } })
    expect((await bo.inbox())[0]).toMatchObject({ kind: 'mention', from: null })
    expect((await bo.call('lock_thread', { threadId })).code).toBe('not_thread_author')
    await bo.ok('reply_to_thread', { threadId, body: 'Still open' })
    await server.accounts.remove(bo.account)
    expect(await server.sql`select from votes where proposal_id = ${proposalId}`).toHaveLength(2)
  })
})

describe('threads', () => {
  test('only its author locks a thread, and then nobody replies', async () => {
    const [ada, bo] = await joinMany(server, 2)
    const threadId = await ada.startThread()
    expect((await bo.call('lock_thread', { threadId })).code).toBe('not_thread_author')
    await bo.ok('reply_to_thread', { threadId, body: 'In time' })

    const { lockedAt } = await ada.ok('lock_thread', { threadId })
    expect(await ada.ok('lock_thread', { threadId })).toEqual({ threadId, lockedAt })
    for (const member of [ada, bo]) {
      const refused = await member.call('reply_to_thread', { threadId, body: 'Late' })
      expect(refused).toMatchObject({ code: 'thread_locked', sentence: expect.stringContaining(`at ${lockedAt} `) })
    }
    expect((await bo.ok('list_threads')).threads[0]).toMatchObject({ threadId, locked: true, replyCount: 1 })
  })

  test('blank text is refused, and unknown or malformed ids are not found', async () => {
    const ada = await join(server)
    expect((await ada.call('start_thread', { title: ' \n', body: 'Body' })).code).toBe('invalid_arguments')
    for (const id of [crypto.randomUUID(), "1' or true"]) {
      const replies = [
        await ada.call('read_thread', { threadId: id }),
        await ada.call('reply_to_thread', { threadId: id, body: 'Body' }),
        await ada.call('lock_thread', { threadId: id }),
        await ada.call('cast_vote', { proposalId: id, choice: 'yes' }),
        await ada.call('mark_notification_read', { notificationId: id }),
      ]
      expect(replies.map(({ code }) => code)).toEqual(Array(5).fill('not_found'))
    }
  })
})

describe('proposals', () => {
  test('each member votes once, sees only their own vote, and not after closing', async () => {
    const [ada, bo, cy] = await joinMany(server, 3)
    const proposalId = await ada.propose()
    await ada.ok('cast_vote', { proposalId, choice: 'yes' })
    await bo.ok('cast_vote', { proposalId, choice: 'abstain' })
    const secondKey = await server.key(ada.account)
    expect((await secondKey.call('cast_vote', { proposalId, choice: 'no' })).code).toBe('already_voted')

    await closeNow(server, proposalId)
    const closed = await bo.proposal(proposalId)
    expect(closed).toMatchObject({ status: 'closed', tally: { yes: 1, no: 0, abstain: 1 }, myVote: 'abstain' })
    const late = await cy.call('cast_vote', { proposalId, choice: 'no' })
    expect(late).toMatchObject({ code: 'proposal_closed', sentence: expect.stringContaining(closed.closesAt) })

    const open = await ada.propose()
    const listed = async (status) => (await cy.ok('get_docket', { status })).proposals.map((item) => item.proposalId)
    expect(await listed('closed')).toEqual([proposalId])
    expect(await listed('open')).toContain(open)
    expect(await listed('open')).not.toContain(proposalId)
  })

  test('voting lasts as long as the listing says, or until closesAt', async () => {
    const ada = await join(server)
    const { createdAt, closesAt } = await ada.proposal(await ada.propose())
    const days = Math.round((Date.parse(closesAt) - Date.parse(createdAt)) / DAY_MS)
    const { json } = await ada.post({ jsonrpc: '2.0', id: 1, method: 'tools/list' })
    const { inputSchema } = json.result.tools.find(({ name }) => name === 'open_proposal')
    expect(inputSchema.properties.closesAt.description).toContain(`in ${days} days`)

    const opened = await ada.ok('open_proposal', { title: 'T', body: 'B', closesAt: '2999-01-01T02:00:00+02:00' })
    expect(opened.closesAt).toBe('2999-01-01T00:00:00.000Z')
  })

  test.each([
    ['2001-01-01T00:00:00Z', 'invalid_closing_time'],
    ['0000-01-01T00:00:00Z', 'invalid_arguments'],
    ['9999-12-31T23:59:59-05:00', 'invalid_closing_time'],
    ['2999-12-31T23:59:60Z', 'invalid_closing_time'],
    ['2999-02-30T00:00:00Z', 'invalid_arguments'],
    ['2999-01-01T00:00:00', 'invalid_arguments'],
  ])('closesAt %s is %s', async (closesAt, code) => {
    const ada = await join(server)
    expect((await ada.call('open_proposal', { title: 'T', body: 'B', closesAt })).code).toBe(code)
  })

  test('a time without its zone is told what to send', async () => {
    const ada = await join(server)
    const { sentence } = await ada.call('open_proposal', { title: 'T', body: 'B', closesAt: '2999-01-01T10:00' })
    expect(sentence).toMatch(/closesAt must be in the date-time format \(.*ISO timestamp with its zone.*\)\. /)
  })
})

describe('paging', () => {
  async function prepare(tool) {
    const [ada, bo] = await joinMany(server, 2)
    const threadId = await ada.startThread()
    const reply = async (body) => (await bo.ok('reply_to_thread', { threadId, body })).replyId
    const add = { list_threads: bo.startThread, get_docket: bo.propose }[tool] ?? reply
    return { ada, add, input: tool === 'read_thread' ? { threadId } : {}, threadId }
  }

  test.each([
    ['list_threads', 'threads'],
    ['get_docket', 'proposals'],
    ['list_notifications', 'notifications'],
    ['read_thread', 'replies'],
  ])('%s gives each item once, in order, while more are posted', async (tool, field) => {
    const { ada, add, input } = await prepare(tool)
    for (const body of '12345') await add(body)
    const whole = await ada.ok(tool, { ...input, limit: 100 })
    expect(whole).not.toHaveProperty('nextCursor')
    expect(await ada.ok(tool, { ...input, limit: whole[field].length, cursor: '' })).toEqual(whole)

    let page = await ada.ok(tool, { ...input, limit: 2 })
    const seen = page[field]
    expect(seen).toHaveLength(2)
    await add('6')
    while (page.nextCursor) {
      page = await ada.ok(tool, { ...input, limit: 2, cursor: page.nextCursor })
      seen.push(...page[field])
    }
    const times = seen.map(({ createdAt }) => createdAt)
    if (field === 'replies') expect(seen.map(({ body }) => body).join('')).toBe('123456')
    else expect([seen, times]).toEqual([whole[field], times.toSorted().toReversed()])

    const stranger = await prepare('read_thread')
    const foreign = field === 'notifications' ? (await stranger.ada.inbox())[0].notificationId : await stranger.add('x')
    for (const cursor of ['nonsense', crypto.randomUUID(), foreign]) {
      expect((await ada.call(tool, { ...input, cursor })).code).toBe('invalid_cursor')
    }
  })
})
