import { isDeepStrictEqual } from 'node:util'
import { filterEntries, isObject } from '../json.js'
import { change, compareEntries, compareSwitch, harmless } from './changes.js'
import type { Change, Contract } from './contract.js'

/**
 * A scenario that is removed or changed may be a promise withdrawn, or only a test rewritten. No comparison can tell
 * which, so it never counts as breaking, and the message says where to look.
 */
export function compareScenarios(before: Contract, after: Contract): Change[] {
  const [older, newer] = [before, after].map(({ scenarios }) =>
    filterEntries(isObject(scenarios) ? scenarios : {}, (_, name) => !name.startsWith('x-')),
  )
  return compareEntries('scenarios', older, newer, () => false, compareScenario)
}

const withoutNotes = (steps: unknown): unknown[] =>
  [steps].flat().map((step) => (isObject(step) ? filterEntries(step, (_, key) => key !== 'note') : step))

function compareScenario(before: unknown, after: unknown, path: string): Change[] {
  const [older, newer] = [withoutNotes(before), withoutNotes(after)]
  const first = older.findIndex((step, index) => !isDeepStrictEqual(step, newer[index]))
  if (first < 0 && newer.length > older.length) return [change(false, path, `extended after step ${older.length}`)]
  if (first < 0) return harmless(before, after, path).map(() => change(false, path, 'notes changed'))
  const message = first === newer.length ? `now ends after step ${first}` : `changed from step ${first + 1}`
  return [change(false, path, `${message}; check that what it promised still holds`)]
}

export const compareForms = (before: Contract, after: Contract): Change[] =>
  (['errorCodes', 'jsonText'] as const).flatMap((key) => compareSwitch(before[key], after[key], key))
