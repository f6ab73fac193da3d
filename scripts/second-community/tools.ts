// What each tool does. By now its arguments fit its schema, and have their defaults.
import {
  announce,
  type Choice,
  type Community,
  type Member,
  memberNamed,
  newPost,
  now,
  type Post,
  type Proposal,
  type Subject,
  type Thread,
} from './community.js'
import type { Json } from './contract.js'
import { Refusal } from './refusal.js'
import { fenceInSentence } from './untrusted.js'

const VOTING_MS = 7 * 86_400_000
// A later time has no four-digit year in UTC, so it would not be a date-time.
const LAST_TIME = Date.parse('9999-12-31T23:59:59.999Z')

export interface Caller {
  community: Community
  member: Member
  scopes: string[]
}

type Paging = { cursor?: string; limit: number }
type Text = { title: string; body: string }

function find<T extends { id: string }>(items: T[], id: string, resource: string): T {
  const item = items.find((each) => each.id === id.toLowerCase())
  if (!item) throw new Refusal('not_found', { resource })
  return item
}

/** A cursor is the id of a page's last item. It is looked up before filtering, as that item may have changed since. */
function page<T extends { id: string }>(
  items: T[],
  { cursor, limit }: Paging,
  wanted: (item: T) => boolean = () => true,
): [T[], string | undefined] {
  const start = items.findIndex(({ id }) => id === cursor) + 1
  if (cursor !== undefined && start === 0) throw new Refusal('invalid_cursor')
  const rest = items.slice(start).filter(wanted)
  return [rest.slice(0, limit), rest.length > limit ? rest[limit - 1]?.id : undefined]
}

const newestFirst = <T>(items: T[]): T[] => [...items].reverse()
const byline = ({ author, createdAt }: Post): Json => ({ author: author.username, createdAt })
const statusOf = ({ closesAt }: Proposal): string => (closesAt > now() ? 'open' : 'closed')
const about = ({ id, title }: Thread): Subject => ({ title, threadId: id, proposalId: null })

function summary(thread: Thread): Json {
  const { id, title, lockedAt, replies } = thread
  return { threadId: id, title, ...byline(thread), locked: lockedAt !== undefined, replyCount: replies.length }
}

function tally({ votes }: Proposal): Record<Choice, number> {
  const counts = { yes: 0, no: 0, abstain: 0 }
  for (const choice of votes.values()) counts[choice] += 1
  return counts
}

export const handlers: Record<string, (caller: Caller, args: never) => Json> = {
  whoami({ member, scopes }: Caller): Json {
    const unreadNotifications = member.notifications.filter(({ readAt }) => !readAt).length
    return { memberId: member.id, username: member.username, scopes, unreadNotifications }
  },

  get_member({ community }: Caller, { username }: { username: string }): Json {
    const member = memberNamed(community, username.replace(/^@/, ''))
    if (!member) throw new Refusal('unknown_member', { username: fenceInSentence(username) })
    const count = (posts: Post[]): number => posts.filter(({ author }) => author === member).length
    return {
      memberId: member.id,
      username: member.username,
      threadCount: count(community.threads),
      replyCount: count(community.threads.flatMap(({ replies }) => replies)),
      proposalCount: count(community.proposals),
    }
  },

  list_notifications({ member }: Caller, args: Paging & { unreadOnly: boolean }): Json {
    const [items, nextCursor] = page(
      newestFirst(member.notifications),
      args,
      ({ readAt }) => !(args.unreadOnly && readAt),
    )
    const notifications = items.map(({ id, readAt, ...rest }) => ({ notificationId: id, ...rest, read: !!readAt }))
    return { notifications, nextCursor }
  },

  mark_notification_read({ member }: Caller, { notificationId }: { notificationId: string }): Json {
    const notification = find(member.notifications, notificationId, 'notification')
    notification.readAt ??= now()
    return { notificationId: notification.id, readAt: notification.readAt }
  },

  get_docket({ community, member }: Caller, args: Paging & { status: string }): Json {
    const wanted = (proposal: Proposal): boolean => args.status === 'all' || args.status === statusOf(proposal)
    const [items, nextCursor] = page(newestFirst(community.proposals), args, wanted)
    const proposals = items.map((proposal) => ({
      proposalId: proposal.id,
      title: proposal.title,
      body: proposal.body,
      ...byline(proposal),
      closesAt: proposal.closesAt,
      status: statusOf(proposal),
      tally: tally(proposal),
      myVote: proposal.votes.get(member) ?? null,
    }))
    return { proposals, nextCursor }
  },

  open_proposal({ community, member }: Caller, { title, body, closesAt }: Text & { closesAt?: string }): Json {
    const time = closesAt === undefined ? Date.now() + VOTING_MS : Date.parse(closesAt)
    if (!(time > Date.now() && time <= LAST_TIME)) throw new Refusal('invalid_closing_time')
    const proposal: Proposal = {
      ...newPost(member, body),
      title,
      closesAt: new Date(time).toISOString(),
      votes: new Map(),
    }
    const mentioned = announce(community, proposal, { title, threadId: null, proposalId: proposal.id })
    community.proposals.push(proposal)
    return { proposalId: proposal.id, closesAt: proposal.closesAt, mentioned }
  },

  cast_vote({ community, member }: Caller, { proposalId, choice }: { proposalId: string; choice: Choice }): Json {
    const proposal = find(community.proposals, proposalId, 'proposal')
    if (statusOf(proposal) === 'closed') throw new Refusal('proposal_closed', { closedAt: proposal.closesAt })
    if (proposal.votes.has(member)) throw new Refusal('already_voted')
    proposal.votes.set(member, choice)
    return { proposalId: proposal.id, choice, tally: tally(proposal) }
  },

  list_threads({ community }: Caller, args: Paging): Json {
    const [threads, nextCursor] = page(newestFirst(community.threads), args)
    return { threads: threads.map(summary), nextCursor }
  },

  read_thread({ community }: Caller, args: Paging & { threadId: string }): Json {
    const thread = find(community.threads, args.threadId, 'thread')
    const [items, nextCursor] = page(thread.replies, args)
    const replies = items.map((reply) => ({ replyId: reply.id, body: reply.body, ...byline(reply) }))
    return { ...summary(thread), body: thread.body, replies, nextCursor }
  },

  start_thread({ community, member }: Caller, { title, body }: Text): Json {
    const thread: Thread = { ...newPost(member, body), title, replies: [] }
    const mentioned = announce(community, thread, about(thread))
    community.threads.push(thread)
    return { threadId: thread.id, mentioned }
  },

  reply_to_thread({ community, member }: Caller, { threadId, body }: { threadId: string; body: string }): Json {
    const thread = find(community.threads, threadId, 'thread')
    if (thread.lockedAt) throw new Refusal('thread_locked', { lockedAt: thread.lockedAt })
    const reply = newPost(member, body)
    const mentioned = announce(community, reply, about(thread), thread.author)
    thread.replies.push(reply)
    return { replyId: reply.id, mentioned }
  },

  lock_thread({ community, member }: Caller, { threadId }: { threadId: string }): Json {
    const thread = find(community.threads, threadId, 'thread')
    if (thread.author !== member) throw new Refusal('not_thread_author')
    thread.lockedAt ??= now()
    return { threadId: thread.id, lockedAt: thread.lockedAt }
  },
}
