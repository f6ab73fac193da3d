const unescaped = (text) => text.replace(/&#(\d+);/g, (_, code) => String.fromCharCode(Number(code)))

/** A fetch that takes turns among `servers` for their public URL, as a balancer would, and goes nowhere else. */
export function through(...servers) {
  const send = globalThis.fetch
  let turn = 0
  return (url, init) => {
    const { origin, pathname, search } = new URL(url)
    const server = servers[turn++ % servers.length]
    if (origin !== new URL(server.runtime.publicUrl).origin) throw new Error(`${origin} is not the server under test.`)
    return send(server.origin + pathname + search, init)
  }
}

/** As much of a browser as pages without script need: cookies, redirects within `origins`, and forms. */
export class Visitor {
  cookies = new Map()
  setCookies = []

  constructor(send, ...origins) {
    this.send = send
    this.origins = origins
  }

  /** The page reached, or with `left` the URL of a redirect to another site. */
  async open(address, { headers, ...init } = {}) {
    const url = new URL(address, this.origins[0])
    const cookie = [...this.cookies.values()]
      .filter(({ origin, path }) => origin === url.origin && `${url.pathname}/`.startsWith(path.replace(/\/?$/, '/')))
      .map(({ pair }) => pair)
      .join('; ')
    const response = await this.send(url, { ...init, redirect: 'manual', headers: { cookie, ...headers } })
    for (const line of response.headers.getSetCookie()) this.keep(url.origin, line)
    const page = { url, status: response.status, headers: response.headers, html: await response.text() }
    if (!response.headers.has('location')) return { ...page, text: textOf(page.html) }
    const next = new URL(response.headers.get('location'), url)
    return this.origins.includes(next.origin) ? this.open(next) : { ...page, left: next }
  }

  /** Sends the page's form token with `fields`, in which a list is a repeated field. */
  submit(page, action, fields = {}, headers = {}) {
    const csrf = /name="csrf" value="(\w+)"/.exec(page.html)?.[1] ?? ''
    const pairs = Object.entries({ csrf, ...fields }).flatMap(([name, value]) =>
      [value].flat().map((one) => [name, one]),
    )
    return this.open(action, { method: 'POST', body: new URLSearchParams(pairs), headers })
  }

  keep(origin, line) {
    this.setCookies.push(line)
    const [pair] = line.split(';')
    const path = /path=([^;]+)/i.exec(line)[1]
    const id = `${origin} ${path} ${pair.split('=')[0]}`
    if (/; (max-age=0|expires=[^;]* 1970 )/i.test(line)) this.cookies.delete(id)
    else this.cookies.set(id, { origin, path, pair })
  }
}

function textOf(html) {
  const main = /<main.*<\/main>/s.exec(html)?.[0] ?? html
  return unescaped(main.replace(/<[^>]*>/g, ' ')).replace(/\s+/g, ' ')
}

/** A visitor who has opened a sign-in link, and the page that it led to. */
export async function signedIn(server, account, { user, send = through(server) } = {}) {
  const visitor = new Visitor(send, new URL(server.runtime.publicUrl).origin)
  const page = await visitor.open((await server.accounts.link(account, user === undefined ? {} : { user })).url)
  return { visitor, page }
}

export const tokenIn = (page) => /lintel_[\da-f]{48}/.exec(page.html)?.[0]

/** Wherever a page's links, forms and assets lead, apart from its own anchors. */
export function addressesIn({ html, url }) {
  const found = html.matchAll(/ (?:href|action|src|data-address)="(?!data:|#)([^"]*)"/g)
  return [...found].map(([, address]) => new URL(unescaped(address), url))
}

/** What a browser sends besides what is typed and ticked. */
export function hiddenIn({ html }) {
  const fields = html.matchAll(/type="hidden" name="(\w+)" value="([^"]*)"/g)
  return Object.fromEntries([...fields].map(([, name, value]) => [name, unescaped(value)]))
}
