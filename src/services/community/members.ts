import type { GetMemberOutput, Handlers } from '../../../generated/community/service.js'
import { spellingsOf } from './mentions.js'
import { onlyRow } from './rows.js'

export const memberTools: Pick<Handlers['tools'], 'whoami' | 'get_member'> = {
  async whoami(_input, { account, key, sql }) {
    const { unread } = onlyRow(await sql`select count(*)::integer as unread from notifications where read_at is null`)
    return { memberId: account.id, username: account.name, scopes: [...key.scopes], unreadNotifications: unread }
  },

  async get_member({ username }, { sql, refuse }) {
    // A name may itself begin with @, so it is tried as it was sent first.
    for (const name of new Set([username, username.trim().replace(/^@/, '')].flatMap(spellingsOf))) {
      const [member] = await sql<GetMemberOutput>`
        select
          id as "memberId",
          name as username,
          (select count(*)::integer from threads where author_id = member.id) as "threadCount",
          (select count(*)::integer from replies where author_id = member.id) as "replyCount",
          (select count(*)::integer from proposals where author_id = member.id) as "proposalCount"
        from members_named(${[name]}) member`
      if (member) return member
    }
    throw refuse('unknown_member', { username })
  },
}
