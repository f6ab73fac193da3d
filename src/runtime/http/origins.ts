import { LOOPBACK_NAMES } from '../settings.js'

/** What stands before every route: empty, or such as `/agents`. */
export function basePathOf(publicUrl: string): string {
  return new URL(publicUrl).pathname.replace(/\/$/, '')
}

/** The public URL's origin, and if that is on this machine, the same port under each of the machine's other names. */
export function originsOf(publicUrl: string): string[] {
  const { protocol, hostname, port, origin } = new URL(publicUrl)
  if (!LOOPBACK_NAMES.includes(hostname)) return [origin]
  return LOOPBACK_NAMES.map((name) => new URL(`${protocol}//${name}:${port}`).origin)
}

/** The public URL under the name that a client called. A header only ever chooses among this machine's own names. */
export function publicUrlCalled(publicUrl: string, host: string | undefined): string {
  const name = host?.toLowerCase()
  if (publicUrl.split('/')[2] === name) return publicUrl
  const origin = originsOf(publicUrl).find((own) => own.endsWith(`//${name}`))
  return origin ? origin + basePathOf(publicUrl) : publicUrl
}

/** A browser keeps cookies apart by name, so a sign-in that begins under another name must move to the public URL. */
export function isByAnotherName(publicUrl: string, host: string | undefined): boolean {
  return publicUrlCalled(publicUrl, host) !== publicUrl
}
