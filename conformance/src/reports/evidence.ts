import type { Secrets } from '../secrets.js'
import type { HttpRequest, Reply } from '../wire/http.js'

const TELLING_HEADERS = ['retry-after', 'www-authenticate', 'location', 'content-type']
const LONGEST_TEXT = 700
const RUN_OF_FILLER = /(.)\1{199,}/gu

/** A server's text must not move the cursor of a terminal, or break an XML file. */
export function printable(text: string): string {
  const visible = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`
  return text.replace(/[^\P{Cc}\n\t]|[\p{Cs}\p{Bidi_Control}\ufffe\uffff]/gu, visible)
}

/** Masks before it shortens, so that no key is cut in half and missed. */
export function excerpt(text: string, secrets: Secrets): string {
  const line = secrets.mask(text).replace(/\s+/g, ' ').trim()
  return printable(line.length > LONGEST_TEXT ? `${line.slice(0, LONGEST_TEXT)}…` : line)
}

export function describeReply({ status, headers, text }: Reply): string {
  const telling = TELLING_HEADERS.filter((name) => headers[name] && headers[name] !== 'application/json')
  return [status, ...telling.map((name) => `[${name}: ${headers[name]}]`), text || '(no body)'].join(' ')
}

function quoted(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`
}

/** A command that repeats the request, once the variables that stand for its keys are set. */
export function curlOf({ method, url, headers, body, chunked }: HttpRequest, secrets: Secrets): string {
  const words = ['curl', '-i', '-X', method, quoted(secrets.mask(url))]
  for (const [name, value] of Object.entries({ ...headers, ...(chunked && { 'transfer-encoding': 'chunked' }) })) {
    const masked = secrets.mask(value)
    const header = quoted(`${name}: ${masked}`)
    words.push('-H', masked === value ? header : header.replace(/\$[A-Z0-9_]+/g, `'"$&"'`).replace(/''$/, ''))
  }
  if (body === undefined) return printable(words.join(' '))
  // Long runs of one character are left for the shell to spell out.
  const data = quoted(secrets.mask(body))
  const short = data.replace(RUN_OF_FILLER, (run, filler) =>
    /[\p{L}\d]/u.test(filler) ? `'"$(printf '${filler}%.0s' $(seq ${[...run].length}))"'` : run,
  )
  if (short === data) return printable([...words, '--data-binary', data].join(' '))
  return printable(['printf %s', short, '|', ...words, '--data-binary @-'].join(' '))
}
