/** For the metadata and the endpoints that apps call. None reads a cookie, so any page may. */
export const ANY_PAGE = {
  'access-control-allow-origin': '*',
  'access-control-allow-methods': 'GET, POST',
  'access-control-allow-headers': 'Authorization, Content-Type, MCP-Protocol-Version',
  'access-control-expose-headers': 'WWW-Authenticate, Retry-After',
}

export const preflight = (): Response => new Response(null, { status: 204, headers: ANY_PAGE })
