import type { Context } from 'lintel'

const OUTAGE_WAIT_SECONDS = 5

/** Calls the product's REST API. Resolves to undefined for a 404, and passes a limit or an outage on with its wait. */
export async function request<Body>(
  { signal, refuse }: Pick<Context, 'signal' | 'refuse'>,
  method: string,
  path: string,
  body?: object,
): Promise<Body | undefined> {
  const url = new URL(path, process.env.HELPDESK_API ?? 'http://127.0.0.1:4000')
  const headers = { 'content-type': 'application/json' }
  const response = await fetch(url, { method, headers, body: JSON.stringify(body), signal }).catch(() => undefined)
  if (response?.ok) return (await response.json()) as Body
  await response?.body?.cancel()

  const retryAfter = Number(response?.headers.get('retry-after')) || OUTAGE_WAIT_SECONDS
  if (!response || response.status >= 500) throw refuse('upstream_unavailable', { retryAfter })
  if (response.status === 429) throw refuse('upstream_limited', { retryAfter })
  if (response.status === 404) return undefined
  throw new Error(`The back end answered ${method} with ${response.status}.`)
}
