import { LOOPBACK_NAMES } from '../settings.js'

/** The public URL, and if that is on this machine, the same port under each of the machine's other names. */
export function originsOf(publicUrl: string): string[] {
  const { protocol, hostname, port } = new URL(publicUrl)
  if (!LOOPBACK_NAMES.includes(hostname)) return [publicUrl]
  return LOOPBACK_NAMES.map((name) => new URL(`${protocol}//${name}:${port}`).origin)
}

/** The public URL under the name that a client called. A header only ever chooses among this machine's own names. */
export function originCalled(publicUrl: string, host: string | undefined): string {
  const ending = `//${host?.toLowerCase()}`
  if (publicUrl.endsWith(ending)) return publicUrl
  return originsOf(publicUrl).find((origin) => origin.endsWith(ending)) ?? publicUrl
}

/** A browser keeps cookies apart by name, so a sign-in that begins under another name must move to the public URL. */
export function isByAnotherName(publicUrl: string, host: string | undefined): boolean {
  return originCalled(publicUrl, host) !== publicUrl
}
