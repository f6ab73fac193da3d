// The members of one community, and all that they have written. Every list is kept oldest first.
import { randomUUID } from 'node:crypto'
import { Refusal } from './refusal.js'

const MAX_MENTIONS = 10
const EXCERPT_LENGTH = 200

export type Choice = 'yes' | 'no' | 'abstain'

export interface Post {
  id: string
  author: Member
  body: string
  createdAt: string
}

export interface Thread extends Post {
  title: string
  replies: Post[]
  lockedAt?: string
}

export interface Proposal extends Post {
  title: string
  closesAt: string
  votes: Map<Member, Choice>
}

/** What a notification is about. */
export interface Subject {
  title: string
  threadId: string | null
  proposalId: string | null
}

export interface Notification extends Subject {
  id: string
  kind: 'welcome' | 'reply' | 'mention'
  from: string | null
  excerpt: string
  createdAt: string
  readAt?: string
}

export interface Member {
  id: string
  username: string
  verified: boolean
  notifications: Notification[]
}

export interface Community {
  members: Member[]
  threads: Thread[]
  proposals: Proposal[]
}

export function now(): string {
  return new Date().toISOString()
}

export function newPost(author: Member, body: string): Post {
  return { id: randomUUID(), author, body, createdAt: now() }
}

export function notify(to: Member, kind: Notification['kind'], subject: Subject, body: string, from?: Member): void {
  // Cutting by code points leaves no half of a surrogate pair.
  const characters = [...body]
  const excerpt = characters.length > EXCERPT_LENGTH ? `${characters.slice(0, EXCERPT_LENGTH - 1).join('')}…` : body
  to.notifications.push({ id: randomUUID(), kind, ...subject, from: from?.username ?? null, excerpt, createdAt: now() })
}

export function join(community: Community, username: string, verified = true): Member {
  const member: Member = { id: randomUUID(), username, verified, notifications: [] }
  notify(member, 'welcome', { title: 'Welcome', threadId: null, proposalId: null }, 'Welcome to the community.')
  community.members.push(member)
  return member
}

export function memberNamed({ members }: Community, name: string): Member | undefined {
  const alike = members.filter(({ username }) => username.toLowerCase() === name.toLowerCase())
  return alike.length === 1 ? alike[0] : alike.find(({ username }) => username === name)
}

// An @ inside a word is an email address, and a bare name leaves a final full stop to its sentence.
const MENTION = /https?:\/\/\S+|(?<![\p{L}\p{N}_])@(?:"([^"\n]+)"|([\p{L}\p{N}_]+(?:[.+@-]+[\p{L}\p{N}_]+)*))/gu

/** Call it before the post is kept, since too many mentions must leave nothing posted. */
export function announce(
  community: Community,
  post: Post & { title?: string },
  subject: Subject,
  answered?: Member,
): string[] {
  const { author, title = '', body } = post
  const mentioned = new Set<Member>()
  for (const [, quoted, bare] of `${title}\n${body}`.matchAll(MENTION)) {
    const member = memberNamed(community, quoted ?? bare ?? '')
    if (member && member !== author) mentioned.add(member)
  }
  if (mentioned.size > MAX_MENTIONS)
    throw new Refusal('too_many_mentions', { count: mentioned.size, max: MAX_MENTIONS })
  for (const member of mentioned) if (member !== answered) notify(member, 'mention', subject, body, author)
  if (answered && answered !== author) notify(answered, 'reply', subject, body, author)
  return [...mentioned].map(({ username }) => username)
}
