import type { Handlers } from '../../../generated/community/service.js'

/** Leaves the demo account something to read, a thread to answer, a locked one to be refused by, and a vote to cast. */
export const demo: Handlers['demo'] = async ({ account, createAccount }) => {
  const gardener = await createAccount('demo-gardener')
  const librarian = await createAccount('demo-librarian')
  const treasurer = await createAccount('demo-treasurer')

  const notice = await librarian.call('start_thread', {
    title: '[Demo] About this sample community',
    body: 'The demo members and their posts are sample data. This thread is locked, so a reply to it is refused.',
  })
  await librarian.call('lock_thread', { threadId: notice.threadId })

  const hello = await account.call('start_thread', {
    title: '[Demo] Hello from a new member',
    body: 'What is being decided this week?',
  })
  await librarian.call('reply_to_thread', {
    threadId: hello.threadId,
    body: 'Welcome! The docket has a proposal about a ladder.',
  })

  const { threadId } = await gardener.call('start_thread', {
    title: '[Demo] The apple tree needs pruning',
    body: `Nobody can reach the top branches. @${treasurer.name}, is there money for a ladder?`,
  })
  await treasurer.call('reply_to_thread', { threadId, body: 'There is, if the members vote for it.' })
  await gardener.call('reply_to_thread', { threadId, body: `I will propose it. @${account.name}, what do you think?` })

  const { proposalId } = await gardener.call('open_proposal', {
    title: '[Demo] Buy a shared ladder',
    body: 'A three-metre ladder, kept in the tool shed for any member to borrow.',
  })
  await gardener.call('cast_vote', { proposalId, choice: 'yes' })
  await librarian.call('cast_vote', { proposalId, choice: 'yes' })
  await treasurer.call('cast_vote', { proposalId, choice: 'abstain' })
}
