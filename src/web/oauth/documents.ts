import type { Client, Provider } from 'oidc-provider'
import { Problem } from '../pages/problem.js'
import type { Site } from '../site.js'
import { usedMetadata } from './clients.js'
import { dropCopy, readCopy, saveCopy } from './copies.js'
import { PublicFetcher } from './public-fetch.js'

const MOST_BYTES = 32 * 1024
const RETRY_SECONDS = 30
/** The one answer by which a publisher says that it means it. A 404 is as often a deployment under way. */
const GONE = 410

interface Lookup {
  client: Promise<Client | undefined>
  /** The metadata document that was fetched for it, which is a good copy only once the provider accepts it. */
  fetched?: string
}

/** Carries our own error through the provider, which would make it `invalid_client`. At that, clients wipe their tokens. */
class FetchFailure extends Error {}

/** What really went wrong, if the provider's `error` comes from a fetch that failed. */
export function failureBehind(error: unknown): unknown {
  if (!(error instanceof Error)) return undefined
  return error instanceof FetchFailure ? error.cause : failureBehind(error.cause)
}

async function documentIn({ status, body }: Response): Promise<Record<string, unknown>> {
  if (status !== 200) {
    await body?.cancel()
    throw new Error(`the answer has status ${status}`)
  }
  let bytes = Buffer.alloc(0)
  for await (const chunk of body ?? []) {
    bytes = Buffer.concat([bytes, chunk])
    if (bytes.length > MOST_BYTES) throw new Error(`the answer is over ${MOST_BYTES} bytes`)
  }
  const document = JSON.parse(new TextDecoder().decode(bytes))
  if (typeof document?.client_id === 'string') return usedMetadata(document)
  if (Array.isArray(document?.keys)) return { keys: document.keys }
  throw new Error('the answer is neither client metadata nor a key set')
}

/** What clients publish: their metadata documents and key sets. While one cannot be fetched, its last good copy serves. */
export class ClientDocuments {
  private readonly lookups = new Map<string, Lookup>()
  private readonly fetcher = new PublicFetcher()

  constructor(private readonly site: Pick<Site, 'database' | 'sparingLog'>) {}

  /** For the provider's `fetch` setting. */
  async fetch(url: string, options: RequestInit | undefined): Promise<Response> {
    try {
      return await this.fetchOrRecall(url, options)
    } catch (cause) {
      throw new FetchFailure('No document and no copy.', { cause })
    }
  }

  /** Requests that arrive together share one look-up, so that a burst is one fetch and counts as one. */
  attachTo({ Client }: Provider): void {
    const find = Client.find.bind(Client)
    Client.find = (id) => {
      if (!URL.canParse(id)) return find(id)
      const lookup = this.lookups.get(id) ?? { client: this.look(id, find).finally(() => this.lookups.delete(id)) }
      this.lookups.set(id, lookup)
      return lookup.client
    }
  }

  private async look(id: string, find: Provider['Client']['find']): Promise<Client | undefined> {
    const client = await find(id).catch((error) => Promise.reject(failureBehind(error) ?? error))
    const fetched = this.lookups.get(id)?.fetched
    if (fetched) await saveCopy(this.site.database, id, fetched)
    return client
  }

  private async fetchOrRecall(url: string, options: RequestInit | undefined): Promise<Response> {
    const { database } = this.site
    let response: Response | undefined
    let document: Record<string, unknown>
    try {
      response = await this.fetcher.fetch(url, options)
      document = await documentIn(response)
    } catch (error) {
      if (response?.status !== GONE) return this.recall(url, error as Error)
      await dropCopy(database, url)
      return new Response(null, { status: GONE })
    }

    const text = JSON.stringify(document)
    const lookup = this.lookups.get(url)
    if (lookup) lookup.fetched = text
    else if (document.keys) await saveCopy(database, url, text)
    return new Response(text, { headers: { 'cache-control': response.headers.get('cache-control') ?? '' } })
  }

  private async recall(url: string, { message, cause }: Error): Promise<Response> {
    const copy = await readCopy(this.site.database, url)
    const reason = copy ? 'its last good copy serves' : 'there is no copy of it'
    const detail = cause instanceof Error ? cause.message : message
    this.site.sparingLog.warn("a client's document cannot be fetched", { reason, url, detail })
    if (copy) return new Response(copy)
    // Why it failed stays in the log, or the answer would tell a stranger what this server can reach.
    const advice = 'What the app publishes about itself cannot be fetched just now. Try again in a moment.'
    throw new Problem(503, 'The app could not be checked', advice, RETRY_SECONDS)
  }
}
