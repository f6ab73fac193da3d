import { H3, type H3Event } from 'h3'
import type { Incoming } from './incoming.js'
import { basePathOf } from './origins.js'
import { type Reply, replyOf, responseOf } from './reply.js'

export type RouteHandler = (event: H3Event) => Response | Promise<Response>

/** GET covers HEAD. */
type RouteMethod = 'GET' | 'POST' | 'DELETE' | 'OPTIONS' | 'ALL'

export interface Fallbacks {
  notFound(): Reply
  failed(error: unknown, incoming: Incoming): Reply
}

/** No route has these, and the web's Request cannot carry them. */
const UNROUTABLE = ['CONNECT', 'TRACE', 'TRACK']

export const incomingOf = (event: H3Event): Incoming => event.context.incoming as Incoming

function patternOf(method: RouteMethod, path: string): RegExp {
  const methods = method === 'ALL' ? '\\S+' : method.replace('GET', '(GET|HEAD)')
  return new RegExp(`^${methods} ${path.replaceAll('.', '\\.').replace(/:\w+/g, '[^/?]+')}/?(\\?|$)`)
}

/** Lintel's routes. In a path, `:name` stands for one segment. */
export class Router {
  readonly basePath: string
  private readonly origin: string
  private readonly app: H3
  private readonly claims: { path: string; pattern: RegExp }[] = []

  /** `reword` may put a page in place of a refusal, where a person is reading. */
  constructor(
    publicUrl: string,
    private readonly fallbacks: Fallbacks,
    reword: (event: H3Event, response: Response) => Response | Promise<Response>,
  ) {
    this.basePath = basePathOf(publicUrl)
    this.origin = new URL(publicUrl).origin
    this.app = new H3({
      silent: true,
      onError: (error, event) =>
        reword(
          event,
          responseOf(
            error.unhandled ? fallbacks.failed(error.cause ?? error, incomingOf(event)) : fallbacks.notFound(),
          ),
        ),
    })
  }

  /** A route under the public URL. */
  on(method: RouteMethod, path: string, handle: RouteHandler): void {
    this.atOrigin(method, this.basePath + path, handle)
  }

  /** A route whose whole path a standard prescribes. */
  atOrigin(method: RouteMethod, path: string, handle: RouteHandler): void {
    this.claims.push({ path, pattern: patternOf(method, path) })
    this.unlessMounted(method, path, handle)
  }

  /** A route at the origin that is a host app's own business, if there is one. */
  unlessMounted(method: RouteMethod, path: string, handle: RouteHandler): void {
    this.app.on(method === 'ALL' ? '' : method, path, handle)
  }

  /** Whether a host app must leave this request to Lintel. */
  isOwn(method: string, target: string): boolean {
    return this.routeOf(method, target) !== undefined
  }

  /** The path as it was declared, which holds none of the caller's text. */
  routeOf(method: string, target: string): string | undefined {
    const line = `${method} ${target}`
    return this.claims.find(({ pattern }) => pattern.test(line))?.path
  }

  async answer(incoming: Incoming): Promise<Reply> {
    const { method, target, headers } = incoming
    // A request may name a whole URL, as it would to a proxy.
    const url = URL.parse(target.startsWith('/') ? this.origin + target : target)
    if (!url || url.username || url.password || UNROUTABLE.includes(method)) return this.fallbacks.notFound()
    const request = { method, headers: { accept: headers.accept ?? '', cookie: headers.cookie ?? '' } }
    return replyOf(await this.app.request(new Request(url, request), undefined, { incoming }))
  }
}
