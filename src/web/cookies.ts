import { hash } from 'node:crypto'
import type { Site } from './site.js'

/** A browser sends a path the cookies of every path above it too, and does not say which is whose. */
export function cookieTag({ paths: { base } }: Pick<Site, 'paths'>): string {
  return base && `.${hash('sha256', base).slice(0, 8)}`
}

/** How the names of the pages' cookies begin, and the attributes that they all have. */
export function cookieForm(site: Pick<Site, 'definition' | 'publicUrl' | 'paths'>): {
  prefix: string
  attributes: string
} {
  const { base } = site.paths
  const isSecure = site.publicUrl.startsWith('https:')
  // `__Host-` keeps sibling domains out, but needs `Path=/`, which would hand the session to every route of a host app.
  const guard = base ? '__Secure-' : '__Host-'
  return {
    // Cookies ignore ports, so the name keeps services on one host apart.
    prefix: `${isSecure ? guard : ''}${site.definition.name.replace(/[^\w-]/g, '-')}${cookieTag(site)}-`,
    // Lax, because an OAuth flow arrives from another site.
    attributes: `Path=${base || '/'}; HttpOnly; SameSite=Lax${isSecure ? '; Secure' : ''}`,
  }
}
