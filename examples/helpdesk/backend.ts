// Stands in for a product's existing REST API. Like many internal ones it trusts its caller, and serves any ticket by id.
import { randomUUID } from 'node:crypto'
import { H3, HTTPError, readBody, serve } from 'h3/node'

export interface StoredTicket {
  id: string
  organisation: string
  subject: string
  comments: { author: string; text: string }[]
}

export function createBackend(): H3 {
  const tickets = new Map<string, StoredTicket>()
  const find = (id = ''): StoredTicket => {
    const ticket = tickets.get(id)
    if (ticket) return ticket
    throw HTTPError.status(404)
  }

  return new H3()
    .get('/tickets', ({ url: { searchParams } }) =>
      [...tickets.values()]
        .filter((ticket) => ticket.organisation === searchParams.get('organisation'))
        .filter((ticket) => ticket.subject.includes(searchParams.get('query') ?? ''))
        .reverse()
        .slice(0, 20),
    )
    .post('/tickets', async (event) => {
      const ticket = { ...(await readBody<StoredTicket>(event)), id: randomUUID(), comments: [] } as StoredTicket
      tickets.set(ticket.id, ticket)
      return ticket
    })
    .get('/tickets/:id', ({ context }) => find(context.params?.id))
    .delete('/tickets/:id', ({ context }) => ({ deleted: tickets.delete(find(context.params?.id).id) }))
    .post('/tickets/:id/comments', async (event) => {
      const ticket = find(event.context.params?.id)
      ticket.comments.push((await readBody(event)) as StoredTicket['comments'][number])
      return ticket
    })
}

if (process.argv[1] === import.meta.filename) serve(createBackend(), { hostname: '127.0.0.1', port: 4000 })
