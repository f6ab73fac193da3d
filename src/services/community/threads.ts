import type {
  Handlers,
  ListThreadsOutput,
  LockThreadOutput,
  ReadThreadOutput,
} from '../../../generated/community/service.js'
import { findMentioned } from './mentions.js'
import { readPage } from './paging.js'
import { onlyRow } from './rows.js'

type ThreadTool = 'list_threads' | 'read_thread' | 'start_thread' | 'reply_to_thread' | 'lock_thread'

export const threadTools: Pick<Handlers['tools'], ThreadTool> = {
  async list_threads(input, { sql, refuse }) {
    const { items, nextCursor } = await readPage(input, refuse, {
      find: (id) => sql`select from threads where id = ${id}`,
      itemsAfter: (id, count) => sql<ListThreadsOutput['threads'][number]>`
        select
          id as "threadId", title, author, iso_time(created_at) as "createdAt",
          locked_at is not null as locked, reply_count as "replyCount"
        from thread_summaries
        where ${id}::uuid is null or (created_at, id) < (select created_at, id from threads where id = ${id})
        order by created_at desc, id desc limit ${count}`,
      idOf: (thread) => thread.threadId,
    })
    return { threads: items, nextCursor }
  },

  async read_thread({ threadId, ...paging }, { sql, refuse }) {
    const { items, nextCursor } = await readPage(paging, refuse, {
      find: (id) => sql`select from replies where id = ${id} and thread_id = ${threadId}`,
      itemsAfter: (id, count) => sql<ReadThreadOutput['replies'][number]>`
        select replies.id as "replyId", author.name as author, body, iso_time(created_at) as "createdAt"
        from replies left join lintel.members() author on author.id = author_id
        where thread_id = ${threadId}
          and (${id}::uuid is null or (created_at, replies.id) > (select created_at, id from replies where id = ${id}))
        order by created_at, replies.id limit ${count}`,
      idOf: (reply) => reply.replyId,
    })
    const threads = await sql<Omit<ReadThreadOutput, 'replies'>>`
      select
        id as "threadId", title, author, iso_time(created_at) as "createdAt",
        locked_at is not null as locked, reply_count as "replyCount", body
      from thread_summaries where id = ${threadId}`
    return { ...onlyRow(threads), replies: items, nextCursor }
  },

  async start_thread({ title, body }, context) {
    const mentioned = await findMentioned(context, title, body)
    const threads = await context.sql`
      insert into threads (title, body, mentioned) values (${title}, ${body}, ${mentioned.ids}) returning id`
    return { threadId: onlyRow(threads).id, mentioned: mentioned.names }
  },

  async reply_to_thread({ threadId, body }, context) {
    const mentioned = await findMentioned(context, body)
    const replies = await context.sql`
      insert into replies (thread_id, body, mentioned) values (${threadId}, ${body}, ${mentioned.ids}) returning id`
    return { replyId: onlyRow(replies).id, mentioned: mentioned.names }
  },

  async lock_thread({ threadId }, { sql }) {
    const threads = await sql<LockThreadOutput>`
      update threads set locked_at = now() where id = ${threadId}
      returning id as "threadId", iso_time(locked_at) as "lockedAt"`
    return onlyRow(threads)
  },
}
