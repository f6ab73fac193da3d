import type { Sql } from 'lintel'
import type {
  Handlers,
  ListNotificationsOutput,
  MarkNotificationReadOutput,
} from '../../../generated/community/service.js'
import { readPage } from './paging.js'
import { onlyRow } from './rows.js'

const WELCOME = {
  title: 'Welcome to the community',
  excerpt: 'Members talk in threads and decide by voting on proposals. Mentions and replies to you arrive here.',
}

export async function welcome({ sql }: { sql: Sql }): Promise<void> {
  await sql`insert into notifications (title, excerpt) values (${WELCOME.title}, ${WELCOME.excerpt})`
}

export const notificationTools: Pick<Handlers['tools'], 'list_notifications' | 'mark_notification_read'> = {
  async list_notifications({ unreadOnly, ...paging }, { sql, refuse }) {
    const { items, nextCursor } = await readPage(paging, refuse, {
      find: (id) => sql`select from notifications where id = ${id}`,
      itemsAfter: (id, count) => sql<ListNotificationsOutput['notifications'][number]>`
        select
          notifications.id as "notificationId", kind, sender.name as "from", thread_id as "threadId",
          proposal_id as "proposalId", title, excerpt, read_at is not null as read, iso_time(created_at) as "createdAt"
        from notifications left join lintel.members() sender on sender.id = sender_id
        where (read_at is null or not ${unreadOnly})
          and (
            ${id}::uuid is null
            or (created_at, notifications.id) < (select created_at, id from notifications where id = ${id})
          )
        order by created_at desc, notifications.id desc limit ${count}`,
      idOf: (notification) => notification.notificationId,
    })
    return { notifications: items, nextCursor }
  },

  async mark_notification_read({ notificationId }, { sql }) {
    const notifications = await sql<MarkNotificationReadOutput>`
      update notifications set read_at = coalesce(read_at, now()) where id = ${notificationId}
      returning id as "notificationId", iso_time(read_at) as "readAt"`
    return onlyRow(notifications)
  },
}
