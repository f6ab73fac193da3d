import type { Terms } from '../config/terms.js'
import { counted } from '../config/units.js'
import type { Secrets } from '../secrets.js'
import type { Difference } from '../setup/differences.js'
import type { Publication } from '../setup/published.js'
import { excerpt } from '../wire/evidence.js'
import type { Mismatch } from './report.js'

const MOST_IN_SUMMARY = 3
const MOST_LISTED = 20
const LONGEST_VALUE = 60
const LONGEST_PATH = 100
const LEAD_IN = 15

/** Says that a server publishes something other than the run's contract, if it does. */
export function mismatchOf(
  { address, document, differences }: Publication & { differences: Difference[] },
  { contract, overlay }: Terms,
  secrets: Secrets,
): Mismatch | undefined {
  const count = differences.length
  if (!document || count === 0) return undefined
  const places = differences.slice(0, MOST_IN_SUMMARY).map((difference) => placeOf(difference, secrets))
  if (count > MOST_IN_SUMMARY) places.push(`and ${count - MOST_IN_SUMMARY} more`)
  const what = document.name === contract.name ? 'another version of the contract' : 'another contract'
  const isOfOverlay = differences.some(({ path }) => path[0] === 'limits' || path[0] === 'http')
  const advice = isOfOverlay && !overlay ? ' If it runs with an overlay, give that with --overlay.' : ''
  const { host } = new URL(address)

  const lines = differences.slice(0, MOST_LISTED).map((difference) => {
    const [given, published] = shownSides(difference, secrets)
    return `${placeOf(difference, secrets)}: ${published} on the server, ${given} in the given contract`
  })
  if (count > MOST_LISTED) lines.push(`and ${count - MOST_LISTED} more`)
  return {
    summary: `The server at ${host} publishes ${what}, with ${counted(count, 'difference')}: ${places.join(', ')}.${advice}`,
    count,
    differences: lines,
  }
}

export function placeOf({ path }: Difference, secrets: Secrets): string {
  return cut(excerpt(path.join('.'), secrets), 0, LONGEST_PATH)
}

/** Two long values are shown from shortly before the place where they part. */
export function shownSides({ from, to }: Difference, secrets: Secrets): [string, string] {
  const [first = '', second = ''] = [from, to].map((value) => secrets.mask(spelled(value)))
  let shared = 0
  while (shared < first.length && first[shared] === second[shared]) shared++
  const start = Math.max(first.length, second.length) > LONGEST_VALUE ? Math.max(shared - LEAD_IN, 0) : 0
  const shown = (text: string): string => excerpt(cut(text, start, LONGEST_VALUE), secrets)
  return [shown(first), shown(second)]
}

function spelled(value: unknown): string {
  if (value === undefined) return 'nothing'
  try {
    return JSON.stringify(value)
  } catch {
    return 'a value that is nested too deeply to show'
  }
}

function cut(text: string, start: number, length: number): string {
  return `${start > 0 ? '…' : ''}${text.slice(start, start + length)}${text.length > start + length ? '…' : ''}`
}
