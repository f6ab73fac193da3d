import type { CastVoteOutput, GetDocketOutput, Handlers } from '../../../generated/community/service.js'
import { findMentioned } from './mentions.js'
import { readPage } from './paging.js'
import { onlyRow } from './rows.js'

/** The date-time format also allows leap seconds and years that Date or Postgres cannot read. */
function isStorable(time: Date): boolean {
  return time.getUTCFullYear() >= 1 && time.getUTCFullYear() <= 9999
}

export const proposalTools: Pick<Handlers['tools'], 'get_docket' | 'open_proposal' | 'cast_vote'> = {
  async get_docket({ status, ...paging }, { sql, refuse }) {
    const { items, nextCursor } = await readPage(paging, refuse, {
      find: (id) => sql`select from proposals where id = ${id}`,
      itemsAfter: (id, count) => sql<GetDocketOutput['proposals'][number]>`
        select
          proposals.id as "proposalId", title, body, author.name as author,
          iso_time(created_at) as "createdAt", iso_time(closes_at) as "closesAt", status, tally(proposals.id),
          (select choice from votes where proposal_id = proposals.id) as "myVote"
        from proposals
        cross join lateral (select case when closes_at > now() then 'open' else 'closed' end as status) state
        left join lintel.members() author on author.id = author_id
        where ${status} in ('all', status)
          and (${id}::uuid is null or (created_at, proposals.id) < (select created_at, id from proposals where id = ${id}))
        order by created_at desc, proposals.id desc limit ${count}`,
      idOf: (proposal) => proposal.proposalId,
    })
    return { proposals: items, nextCursor }
  },

  async open_proposal({ title, body, closesAt }, context) {
    const { sql, refuse } = context
    const closing = closesAt === undefined ? undefined : new Date(closesAt)
    if (closing && !isStorable(closing)) throw refuse('invalid_closing_time')

    const { ids, names } = await findMentioned(context, title, body)
    const proposal = onlyRow(
      closing
        ? await sql`
            insert into proposals (title, body, mentioned, closes_at) values (${title}, ${body}, ${ids}, ${closing})
            returning id, iso_time(closes_at) as closes_at`
        : await sql`
            insert into proposals (title, body, mentioned) values (${title}, ${body}, ${ids})
            returning id, iso_time(closes_at) as closes_at`,
    )
    return { proposalId: proposal.id, closesAt: proposal.closes_at, mentioned: names }
  },

  async cast_vote({ proposalId, choice }, { sql }) {
    await sql`insert into votes (proposal_id, choice) values (${proposalId}, ${choice})`
    const votes = await sql<CastVoteOutput>`
      select proposal_id as "proposalId", choice, tally(proposal_id) from votes where proposal_id = ${proposalId}`
    return onlyRow(votes)
  },
}
