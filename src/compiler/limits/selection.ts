import { own } from '../json.js'
import type { LimitSpec } from '../spec.js'
import { COUNTS } from './counts.js'

export const SELECTION_KEYS = ['kind', 'tools', 'except'] as const

type Selection = Partial<Pick<LimitSpec, 'counts' | (typeof SELECTION_KEYS)[number]>>

/** The names of the tools whose calls count. None do for a limit on anything but tools. */
export function selectedTools(
  { counts, kind, tools: named, except }: Selection,
  tools: Record<string, { kind?: string; paid?: object }>,
): string[] {
  const among = own(COUNTS, counts ?? '')?.selects?.among
  if (!among) return []
  return Object.entries(tools)
    .filter(([, tool]) => (among === 'all' || tool.paid) && (!kind || tool.kind === kind))
    .map(([name]) => name)
    .filter((name) => (named?.includes(name) ?? true) && !except?.includes(name))
}
