import { COUNTED, type Counted } from '../../../definition/limits.js'
import type { Path, Report } from '../../diagnostics.js'
import { COUNTS } from '../../limits/counts.js'
import { meterOf } from '../../limits/meters.js'
import type { LimitSpec, Spec } from '../../spec.js'
import { listOf } from '../../words.js'

interface Rules {
  onePerSpec?: true
  /** By the key that is at fault. */
  conflicts?(limit: LimitSpec): Partial<Record<keyof LimitSpec, string | false>>
}

const RULES: Record<Counted, Rules> = {
  requests: {},
  messages: {},
  calls: {},
  'key-exchanges': {
    onePerSpec: true,
    conflicts: ({ per, refusal, enforce, upgradeUrl }) => ({
      per: per !== 'ip' && 'must be ip: key exchanges are counted before the key is known.',
      refusal: refusal === 'tool-error' && 'must be http: a key exchange is refused before any tool is known.',
      enforce: enforce === false && 'cannot be false: a key exchange has no account to be recorded for. Remove it.',
      upgradeUrl:
        upgradeUrl !== undefined && 'is of no use: a key exchange is refused before any plan is known. Remove it.',
    }),
  },
  running: {},
  credits: {
    conflicts: ({ per, refusal }) => ({
      per: per === 'ip' && 'must be key, user or account: an address has no credits.',
      refusal: refusal === 'http' && "must be tool-error: a call's cost is known only once it is admitted. Remove it.",
    }),
  },
  keys: {
    conflicts: ({ per }) => ({
      per: (per === 'key' || per === 'ip') && 'must be account or user, since those are what keys belong to.',
    }),
  },
}

export const countsThat = (test: (counts: Counted) => unknown): string =>
  `counts: ${listOf(COUNTED.filter(test), 'or')}`

/** Checks that the limit's other keys suit what it counts. */
export function checkFitsCount(limit: LimitSpec, path: Path, report: Report): void {
  const conflict = (key: string, problem: string): void => report.add('conflict', [...path, key], problem)
  const { defaults, meters } = COUNTS[limit.counts]
  for (const key of ['remember', 'retryAfter'] as const) {
    if (limit[key] && !defaults[key])
      conflict(key, `belongs to ${countsThat((counts) => COUNTS[counts].defaults[key])}. Remove it.`)
  }
  const counted = limit.counts.replace('-', ' ')
  if (limit.refusal && !defaults.refusal)
    conflict('refusal', `cannot be used for ${counted}, since such a limit refuses no request. Remove it.`)
  for (const [key, problem] of Object.entries(RULES[limit.counts].conflicts?.(limit) ?? {}))
    if (problem) conflict(key, problem)

  // A span that is missing, or has no place, is reported with the meter.
  const { kind } = meterOf(limit)
  if (meters.includes(kind) || kind === 'level' || meters.includes('level')) return
  if (kind === 'calendar') conflict('period', `cannot be used for ${counted}. Give a window.`)
  else conflict('algorithm', `cannot be ${kind} for ${counted}. Remove it, for a window that slides.`)
}

export function checkOnePerSpec({ limits }: Spec, report: Report): void {
  for (const counts of COUNTED.filter((each) => RULES[each].onePerSpec)) {
    const [first, ...others] = Object.keys(limits).filter((name) => limits[name]?.counts === counts)
    for (const name of others) report.add('conflict', ['limits', name], `counts ${counts}, as ${first} does. Keep one.`)
  }
}
