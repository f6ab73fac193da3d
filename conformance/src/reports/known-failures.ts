import { compileFormat, Source } from '../config/document.js'
import type { Result } from './report.js'

export interface KnownFailure {
  id: string
  reason?: string
  /** The file and line of the entry, and what is wrong with it if it is stale. */
  stale: string
}

const format = compileFormat({
  type: ['array', 'null'],
  items: {
    type: ['string', 'object'],
    required: ['id'],
    properties: { id: { type: 'string' }, reason: { type: 'string' } },
    additionalProperties: false,
  },
})

export function loadKnownFailures(file: string, checkIds: string[]): KnownFailure[] {
  const source = Source.read(file)
  source.assertNone(source.mistakesBy(format))
  const entries = ((source.value ?? []) as (string | KnownFailure)[]).map((entry, index) => ({
    ...(typeof entry === 'string' ? { id: entry } : entry),
    stale: source.describe({ path: [index], message: 'is stale: remove it.' }).replace(`: ${index} `, ': the entry '),
  }))
  const unknown = entries.flatMap(({ id }, index) =>
    checkIds.includes(id.split(':')[0] ?? '') ? [] : [{ path: [index], message: `names ${id}, which is not a check.` }],
  )
  source.assertNone(unknown)
  return entries
}

/** Turns listed failures into warnings, and the passes of a stale entry into a failure. */
export function applyKnownFailures(results: Result[], known: KnownFailure[]): void {
  const failed = new Set(results.filter(({ status }) => status === 'failed'))
  for (const { id, reason, stale } of known) {
    const listed = results.filter((result) => result.id === id || result.id.startsWith(`${id}:`))
    const failing = listed.filter((result) => failed.has(result))
    for (const result of failing) {
      Object.assign(result, { status: 'warning', known: true, note: `A known failure. ${reason ?? ''}`.trim() })
    }
    // A skip says nothing about whether it would still fail.
    const [first] = listed
    if (!first || failing.length > 0 || listed.some(({ status }) => status === 'skipped')) continue
    Object.assign(first, { status: 'failed', expected: 'a known failure', received: `no failure. ${stale}` })
  }
}
