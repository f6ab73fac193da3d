/** A path in the folder that holds the endpoint: `/agents/fixtures` for `/agents/mcp`. */
export function beside(endpoint: string, path: string): string {
  const { origin, pathname } = new URL(endpoint)
  // Joined as text: a path that begins with two slashes would be resolved to another host.
  return `${origin}${pathname.replace(/\/[^/]*\/?$/, '')}${path}`
}

/** Where a server may have a page. A mounted one has it beside its endpoint, and then the origin's is the host's own. */
export function addressesOf(endpoint: string, path: string): string[] {
  return [...new Set([beside(endpoint, path), new URL(path, endpoint).href])]
}

export function sharesOrigin(url: string | URL, known: string[]): boolean {
  return known.some((other) => new URL(other).origin === new URL(url).origin)
}
