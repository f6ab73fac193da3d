import { placeholdersIn } from '../../definition/upstreams.js'
import { LintelError } from '../../store/errors.js'
import { compileModel } from '../compile.js'
import { SpecError } from '../diagnostics.js'
import { mapValues, own } from '../json.js'
import { type Drift, driftOf } from './drift.js'
import { addMissingScopes, writeFrame } from './frame.js'
import { matchEntries } from './match.js'
import { Merge } from './merge.js'
import { RECORD_FILE, writeRecords } from './record.js'
import { type ImportedSource, isEverything, type Operation, type Selection, type Skipped } from './source.js'
import { entriesOf, type Target } from './target.js'
import { verified } from './verify.js'

export interface Outcome {
  target: Target
  source: ImportedSource
  /** The source's tools that the spec has, or would have after an import. */
  tools: ({ name: string } & Operation)[]
  skipped: Skipped[]
  drift: Drift
  /** Tools that the source no longer has, and that stay because the author has edited or named them. */
  orphans: string[]
  conflicts: string[]
  written: string[]
  listedBytes: number
  /** What the compiler says of the merged spec. */
  mistakes?: SpecError
}

const EVERYTHING: Selection = { only: [], tags: [] }

/** Merges a source into its spec. With `check`, it only says what differs. */
export function applyImport(target: Target, unchecked: ImportedSource): Outcome {
  const { files, options, identity, upstream, earlier, headers } = target
  const source = verified(unchecked, identity.kind)
  const matched = matchEntries(target, source)
  const drift = driftOf(target, matched)
  const mine = entriesOf(files.data, 'tools')
  const served = Object.entries(matched.now.tools).filter(
    ([key, { name }]) => own(mine, name) || !own(matched.before.tools, key),
  )
  const outcome: Outcome = {
    ...{ target, source, drift, skipped: source.skipped, orphans: [], conflicts: [], written: [] },
    tools: served.map(([, { name, method, path }]) => ({ name, method, path })),
    listedBytes: served.reduce((sum, [key]) => sum + (source.listedBytes.get(key) ?? 0), 0),
  }
  if (options.check) return outcome
  if (source.tools.length === 0) {
    const reasons = source.skipped.slice(0, 20).map(({ method, path, reason }) => `\n  ${method} ${path}: ${reason}`)
    throw new LintelError('setup', `There is nothing to import, so nothing was written.${reasons.join('')}`)
  }

  writeFrame(target, source)
  const merge = new Merge(target, matched)
  const entries = merge.run()
  addMissingScopes(target, merge.data)
  const selection = widened(earlier?.selection, options.selection ?? EVERYTHING)
  const record = { kind: identity.kind, title: identity.title, selection, headers: withoutValues(headers), ...entries }
  const written = files.save()
  const mistakes = files.isNew || written.length === 0 ? undefined : mistakesIn(files.folder)
  if (writeRecords(files.folder, { ...target.records, [upstream]: record })) written.push(RECORD_FILE)
  const orphans = drift.removed.filter((name) => own(entriesOf(merge.data, 'tools'), name))
  return { ...outcome, orphans, conflicts: merge.conflicts, written, mistakes }
}

/** The record needs only their names and placeholders, and a secret must be in no more places than the spec. */
function withoutValues(headers: Record<string, string>): Record<string, string> {
  const placeholders = (value: string): string =>
    placeholdersIn(value)
      .map((name) => `{${name}}`)
      .join('')
  return mapValues(headers, placeholders)
}

function widened(earlier: Selection | undefined, given: Selection): Selection {
  if (!earlier) return given
  if (isEverything(earlier) || isEverything(given)) return EVERYTHING
  return { only: [...new Set([...earlier.only, ...given.only])], tags: [...new Set([...earlier.tags, ...given.tags])] }
}

function mistakesIn(folder: string): SpecError | undefined {
  try {
    compileModel(folder)
    return undefined
  } catch (error) {
    if (error instanceof SpecError) return error
    throw error
  }
}
