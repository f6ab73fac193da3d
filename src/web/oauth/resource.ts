import { originsOf } from '../../runtime/http/origins.js'
import type { Runtime } from '../../runtime/runtime.js'

/** Clients name the endpoint or its origin, with or without a final slash, and as their user typed the host. */
export function isOwnResource({ publicUrl }: Runtime, indicator: string): boolean {
  const named = URL.parse(indicator)?.href.replace(/\/$/, '')
  return originsOf(publicUrl).some((origin) => named === origin || named === `${origin}/mcp`)
}
