import type { Account, Context } from 'lintel'
import { defineService, type GetTicketOutput } from '../../../generated/helpdesk/service.js'
import { request } from './backend-client.js'

interface Ticket extends Omit<GetTicketOutput, 'ticketId'> {
  id: string
  organisation: string
}

/** Anything else could change the path that it is put into. */
const TICKET_ID = /^[\w-]+$/

const organisationOf = (account: Account): string => account.externalId ?? account.id

/** A ticket may be deleted between the ownership check and its handler. */
function shown(ticket: Ticket | undefined, { refuse }: Pick<Context, 'refuse'>): GetTicketOutput {
  if (!ticket) throw refuse('not_found', { resource: 'ticket' })
  return { ticketId: ticket.id, subject: ticket.subject, comments: ticket.comments }
}

export default defineService({
  owns: {
    async ticket(id, context) {
      const ticket = TICKET_ID.test(id) ? await request<Ticket>(context, 'GET', `/tickets/${id}`) : undefined
      return ticket?.organisation === organisationOf(context.account)
    },
  },
  tools: {
    whoami: (_input, { account, user }) => ({
      organisation: account.name,
      plan: String(account.plan),
      user: user ?? undefined,
    }),

    async search_tickets({ query }, context) {
      const search = new URLSearchParams({ organisation: organisationOf(context.account), query })
      const tickets = (await request<Ticket[]>(context, 'GET', `/tickets?${search}`)) ?? []
      return { tickets: tickets.map((ticket) => shown(ticket, context)) }
    },

    async get_ticket({ ticketId }, context) {
      return shown(await request(context, 'GET', `/tickets/${ticketId}`), context)
    },

    async open_ticket({ subject }, context) {
      return shown(
        await request(context, 'POST', '/tickets', { organisation: organisationOf(context.account), subject }),
        context,
      )
    },

    async comment_on_ticket({ ticketId, text }, context) {
      const comment = { author: context.user ?? context.account.name, text }
      return shown(await request(context, 'POST', `/tickets/${ticketId}/comments`, comment), context)
    },

    async delete_ticket({ ticketId }, context) {
      await request(context, 'DELETE', `/tickets/${ticketId}`)
      return 'The ticket is deleted.'
    },
  },
})
