import type { Reply } from '../wire/http.js'

/** What a gateway says when the server has said nothing. */
const OF_A_GATEWAY = [502, 504]

/** Reads the request id of each of the endpoint's answers as it comes, and keeps the first answer that is wrong in each way. */
export class RequestIds {
  missing?: Reply
  repeated?: Reply
  on401?: Reply
  readonly #seen = new Set<string>()

  constructor(
    private readonly header: string | undefined,
    private readonly endpoints: { urls: string[] },
  ) {}

  get count(): number {
    return this.#seen.size
  }

  of({ headers }: Reply): string | undefined {
    return (this.header && headers[this.header.toLowerCase()]?.toString()) || undefined
  }

  observe(reply: Reply): void {
    if (!this.header || !this.endpoints.urls.includes(reply.request.url) || OF_A_GATEWAY.includes(reply.status)) return
    const id = this.of(reply)
    if (reply.status === 401) this.on401 ??= id === undefined ? undefined : reply
    else if (id === undefined) this.missing ??= reply
    else if (this.#seen.has(id)) this.repeated ??= reply
    else this.#seen.add(id)
  }
}
