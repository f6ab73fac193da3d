import { basePathOf, originsOf } from '../../runtime/http/origins.js'
import type { Site } from '../site.js'

export const resourceOf = ({ publicUrl }: Pick<Site, 'publicUrl'>): string => `${publicUrl}/mcp`

/** The public URL under each name that a client may call it by. */
export const spellingsOf = (publicUrl: string): string[] =>
  originsOf(publicUrl).map((origin) => origin + basePathOf(publicUrl))

/** Clients name the endpoint or the public URL, with or without a final slash, and as their user typed the host. */
export function isOwnResource({ publicUrl }: Pick<Site, 'publicUrl'>, indicator: string): boolean {
  const named = URL.parse(indicator)?.href.replace(/\/$/, '')
  return spellingsOf(publicUrl).some((own) => named === own || named === `${own}/mcp`)
}
