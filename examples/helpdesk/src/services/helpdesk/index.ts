import { defineService } from '../../../generated/helpdesk/service.js'

interface Member {
  keyId: string
  organisation: string
  plan?: string
  user?: string
  scopes?: string[]
}

const at = (path: string): URL => new URL(path, process.env.HELPDESK_API)

async function asService(method: string, path: string, body?: object): Promise<Response> {
  const headers = { authorization: `Bearer ${process.env.HELPDESK_TOKEN}`, 'content-type': 'application/json' }
  const response = await fetch(at(path), { method, headers, body: JSON.stringify(body) })
  if (response.ok) return response
  throw new Error(`The back end answered ${method} ${path} with ${response.status}.`)
}

// The spec passes every call on, so all that is left is to say whose a key is.
export default defineService({
  async authenticate(token, { signal }) {
    const response = await fetch(at('/me'), { headers: { 'x-api-key': token }, signal })
    const body = await response.text()
    if (response.status === 401) return undefined
    if (!response.ok) throw new Error(`The back end answered ${response.status}.`)
    const { organisation, plan, keyId, user, scopes } = JSON.parse(body) as Member
    return { account: { externalId: organisation, plan }, key: keyId, user, scopes }
  },

  // Only the kit and tests need these.
  fixtureTokens: {
    async create({ account: { externalId, plan }, user, scopes }) {
      const member = { organisation: externalId, plan: plan ?? undefined, user: user ?? undefined, scopes }
      const { key } = (await (await asService('POST', '/keys', member)).json()) as { key: string }
      return key
    },
    revoke: ({ key }) => asService('DELETE', `/keys/${key}`),
  },
})
