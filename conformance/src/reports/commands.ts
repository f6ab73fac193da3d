import type { Secrets } from '../secrets.js'
import { printable } from '../wire/evidence.js'
import type { HttpRequest } from '../wire/http.js'

const RUN_OF_FILLER = /(.)\1{199,}/gu
/** Stands around a variable's name while a word is quoted. No header, URL or JSON text has one. */
const FENCE = '\u0000'
const STREAM_SECONDS = '5'

/** Spells commands for a POSIX shell, with a variable in place of each secret. */
export class Shell {
  /** The variables of the commands so far. */
  readonly variables = new Set<string>()

  constructor(private readonly secrets: Secrets) {}

  command(words: string[]): string {
    return printable(words.map((word) => this.#quoted(word)).join(' '))
  }

  curl({ method, url, headers, body, chunked }: HttpRequest): string {
    const fields = Object.entries({ ...headers, ...(chunked && { 'transfer-encoding': 'chunked' }) })
    const words = ['curl', '-i', ...(method === 'GET' ? ['-m', STREAM_SECONDS] : []), '-X', method, url]
    const head = this.command([...words, ...fields.flatMap(([name, value]) => ['-H', `${name}: ${value}`])])
    if (body === undefined) return head
    const data = this.command([body])
    // Long runs of one character are left for the shell to spell out.
    const short = data.replace(RUN_OF_FILLER, (run, filler) =>
      /[\p{L}\d]/u.test(filler) ? `'"$(printf '${filler}%.0s' $(seq ${[...run].length}))"'` : run,
    )
    return short === data ? `${head} --data-binary ${data}` : `printf %s ${short} | ${head} --data-binary @-`
  }

  #quoted(word: string): string {
    const pieces = this.secrets.replaceIn(word, (name) => FENCE + name + FENCE).split(FENCE)
    if (pieces.length === 1 && /^[\w@%+=:,./-]+$/.test(word)) return word
    const quoted = pieces.map((piece, index) => {
      if (index % 2 === 0) return piece && `'${piece.replaceAll("'", `'\\''`)}'`
      this.variables.add(piece)
      return `"${piece}"`
    })
    return quoted.join('') || "''"
  }
}
