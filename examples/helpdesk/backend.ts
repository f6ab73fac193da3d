// Stands in for a product's existing REST API, which openapi.yaml describes. It has its own keys and knows nothing of Lintel.
import { randomBytes, randomUUID } from 'node:crypto'
import { H3, type H3Event, HTTPError, readBody, serve } from 'h3/node'

export interface Member {
  keyId: string
  organisation: string
  plan?: string
  user?: string
  scopes?: string[]
}

interface Ticket {
  id: string
  organisation: string
  subject: string
  comments: { author: string; text: string }[]
}

async function textIn(event: H3Event, field: string): Promise<string> {
  const text = (await readBody<Record<string, unknown>>(event))?.[field]
  if (typeof text === 'string' && text.trim() !== '') return text
  throw new HTTPError({ status: 422, message: `${field} must not be blank.` })
}

/** A customer sends X-API-Key. The product's own services send `serviceToken`, and say in X-Org whom they act for. */
export function createBackend(serviceToken: string): H3 {
  const members = new Map<string, Member>()
  const tickets = new Map<string, Ticket>()

  function assertService({ req }: H3Event): void {
    if (req.headers.get('authorization') !== `Bearer ${serviceToken}`) throw HTTPError.status(401)
  }

  function callerOf(event: H3Event): Member {
    const member = members.get(event.req.headers.get('x-api-key') ?? '')
    if (member) return member
    assertService(event)
    const organisation = event.req.headers.get('x-org')
    if (organisation) return { keyId: 'service', organisation }
    throw new HTTPError({ status: 400, message: 'X-Org is missing.' })
  }

  /** Like many APIs, it tells another organisation's ticket from one that does not exist. */
  function ticketOf(event: H3Event): Ticket {
    const { organisation } = callerOf(event)
    const ticket = tickets.get(event.context.params?.id ?? '')
    if (ticket?.organisation === organisation) return ticket
    throw HTTPError.status(ticket ? 403 : 404)
  }

  return new H3({ silent: true })
    .post('/keys', async (event) => {
      assertService(event)
      const key = `hd_${randomBytes(24).toString('hex')}`
      const member = { ...(await readBody<Member>(event)), keyId: randomUUID() } as Member
      members.set(key, member)
      return { key, keyId: member.keyId }
    })
    .delete('/keys/:id', (event) => {
      assertService(event)
      for (const [key, { keyId }] of members) if (keyId === event.context.params?.id) members.delete(key)
      return new Response(null, { status: 204 })
    })
    .get('/me', callerOf)
    .get('/tickets', (event) => {
      const [{ organisation }, query] = [callerOf(event), event.url.searchParams.get('query') ?? '']
      const found = [...tickets.values()].filter(
        (one) => one.organisation === organisation && one.subject.includes(query),
      )
      return found.reverse().slice(0, 20)
    })
    .post('/tickets', async (event) => {
      const { organisation } = callerOf(event)
      const ticket = { id: randomUUID(), organisation, subject: await textIn(event, 'subject'), comments: [] }
      tickets.set(ticket.id, ticket)
      return ticket
    })
    .get('/tickets/:id', ticketOf)
    .delete('/tickets/:id', (event) => {
      tickets.delete(ticketOf(event).id)
      return new Response(null, { status: 204 })
    })
    .post('/tickets/:id/comments', async (event) => {
      const [ticket, { user, organisation }] = [ticketOf(event), callerOf(event)]
      ticket.comments.push({ author: user ?? organisation, text: await textIn(event, 'text') })
      return ticket
    })
}

if (process.argv[1] === import.meta.filename) {
  const { HELPDESK_API = 'http://127.0.0.1:4000', HELPDESK_TOKEN } = process.env
  if (!HELPDESK_TOKEN) throw new Error('Set HELPDESK_TOKEN to any secret.')
  serve(createBackend(HELPDESK_TOKEN), { hostname: '127.0.0.1', port: new URL(HELPDESK_API).port })
}
