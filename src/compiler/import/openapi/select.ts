import { suggest } from '../../../definition/suggest.js'
import { LintelError } from '../../../store/errors.js'
import { own } from '../../json.js'
import { listOf } from '../schema/level.js'
import { isEverything, type Selection } from '../source.js'
import type { Target } from '../target.js'
import type { ApiOperation } from './operations.js'

export interface Candidate {
  operation: ApiOperation
  name: string
  key: string
}

const MAX_LISTED = 30

const LABELS: Record<keyof Selection, (candidate: Candidate) => string[]> = {
  only: ({ operation: { written, method, path }, name }) => [
    String(written.operationId ?? name),
    name,
    `${method} ${path}`,
  ],
  tags: ({ operation }) => listOf(operation.written.tags).map(String),
}
const FLAGS = ['only', 'tags'] as const

/** What was asked for, and what an earlier import brought. A check with no selection has that of the imports. */
export function selected(candidates: readonly Candidate[], { options, earlier }: Target): Candidate[] {
  const given = options.selection ?? { only: [], tags: [] }
  const selection = options.check && isEverything(given) ? (earlier?.selection ?? given) : given
  if (isEverything(selection)) return [...candidates]
  for (const flag of FLAGS) {
    const fresh = given[flag].filter((label) => !earlier?.selection[flag].includes(label))
    assertKnown(flag, fresh, candidates)
  }
  const isWanted = (candidate: Candidate): boolean =>
    FLAGS.some((flag) => LABELS[flag](candidate).some((label) => selection[flag].some((one) => isSame(one, label))))
  return candidates.filter((candidate) => isWanted(candidate) || own(earlier?.tools, candidate.key))
}

export function isAskedFor(candidate: Candidate, { options, earlier }: Target): boolean {
  const fresh = options.selection?.only.filter((label) => !earlier?.selection.only.includes(label)) ?? []
  return !options.check && LABELS.only(candidate).some((label) => fresh.some((one) => isSame(one, label)))
}

const isSame = (one: string, other: string): boolean => one.toLowerCase() === other.toLowerCase()

function assertKnown(flag: keyof Selection, labels: readonly string[], candidates: readonly Candidate[]): void {
  const known = [...new Set(candidates.flatMap(LABELS[flag]))]
  const unknown = labels.find((label) => !known.some((one) => isSame(one, label)))
  if (unknown === undefined) return
  const more = known.length > MAX_LISTED ? ' and more' : ''
  const choices =
    flag === 'only'
      ? "Give an operationId, a tool's name, or a method and path such as 'GET /emails'."
      : `Its tags are: ${known.slice(0, MAX_LISTED).join(', ') || 'none'}${more}.`
  const problem = `--${flag} names "${unknown}", which the document does not have.`
  throw new LintelError('setup', `${problem} ${suggest(unknown, known) ?? choices}`)
}
