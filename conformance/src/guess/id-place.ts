import type { IdSource } from '../config/contract.js'
import { leavesOf, pointerTo } from '../json.js'
import { escapedForPattern } from '../secrets.js'
import { singular, snakeCased } from './names.js'

type IdPlace = Omit<IdSource, 'tool'>

const WRAPPERS = /^(data|result|results|items|item|record|records|created|0)$/
const BEFORE_ID = `(?: is)?[\\s:="'\`#]+(?=\\w)`
const UUID = '[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}'

/**
 * Where a result names its resource. What a tool has just made will be deleted under that id, so anything that could
 * be another thing's is passed over: an item of a list, a neighbour's `id`, a bare number.
 */
export function guessIdPlace(output: unknown, text: string, resource: string, isList: boolean): IdPlace | undefined {
  const noun = snakeCased(resource)
  const inJson = typeof output === 'object' ? pointerIn(output, noun, isList) : undefined
  if (inJson) return { at: inJson }
  const match = patternIn(text, noun, isList)
  return match ? { match } : undefined
}

function pointerIn(output: unknown, noun: string, isList: boolean): string | undefined {
  const leadsToIt = (step: string | number): boolean =>
    singular(snakeCased(step)) === noun || (WRAPPERS.test(String(step)) && (isList || step !== '0'))
  const rank = (path: (string | number)[]): number =>
    path.length - (path.some((step) => snakeCased(step).startsWith(noun)) ? 10 : 0)
  const [path] = leavesOf(output)
    .filter(([, leaf]) => typeof leaf === 'string' || typeof leaf === 'number')
    .map(([path]) => path)
    .filter((path) => ['id', 'uuid', `${noun}_id`].includes(snakeCased(path.at(-1) ?? '')))
    .filter((path) => path.slice(0, -1).every(leadsToIt))
    .sort((a, b) => rank(a) - rank(b))
  return path && pointerTo(path)
}

function patternIn(text: string, noun: string, isList: boolean): string | undefined {
  const word = noun.split('_').at(-1) as string
  const onlyMatchOf = (pattern: string): string | undefined => {
    const found = text.match(new RegExp(pattern, 'gi')) ?? []
    return found.length === 1 || isList ? found[0] : undefined
  }
  // "With id 7" is this thing's, and "for user id 7" is not.
  const isOwnId = /(^|[^\w\s]|\n|\b(with|its|the|new|has))\s*\bid\b/i.test(text)
  const label =
    onlyMatchOf(`\\b${word}(?: with)?[ _(]*id\\b${BEFORE_ID}`) ??
    onlyMatchOf(`\\b${word} #(?=\\w)`) ??
    (isOwnId ? onlyMatchOf(`\\bid\\b${BEFORE_ID}`) : undefined) ??
    onlyMatchOf(`\\b${word}[\\s:="'\`#(]+(?=[\\w-]*\\d)`)
  if (label) return `\\b${escapedForPattern(label)}([\\w-]+)`
  if (onlyMatchOf(UUID)) return `(${UUID})`
  const prefix = onlyMatchOf(`\\b${word[0]}[a-z]{0,11}[_-](?=[a-z]*\\d)`)
  return prefix && `\\b(${prefix}[A-Za-z0-9]+)`
}
