import { areaOf } from '../checks/index.js'
import type { Contract } from '../config/contract.js'
import type { DeclaredLimit } from '../config/limit.js'
import { counted } from '../config/units.js'
import type { LoadFigures } from '../load/figures.js'
import type { Cure } from '../verdict.js'

export const STATUSES = ['failed', 'warning', 'skipped', 'passed'] as const

export type Status = (typeof STATUSES)[number]
export type Tally = Record<Status, number>

/** Every text in it is masked. */
export interface Result {
  /** The check's id, and after a colon the tool, limit or revision if it has several. */
  id: string
  status: Status
  rule: string
  /** What a pass measured, why it was skipped, or why a failure is only a warning. */
  note?: string
  needs?: Cure
  /** The reason that a skip shares with others of its kind. */
  group?: string
  /** The request that got the answer. */
  sent?: string
  expected?: string
  received?: string
  /** The kit's command that repeats a failure or warning. */
  rerun?: string
  /** Only where the kit has sent the request again, and got the same answer. */
  curl?: string
  /** What each variable of the two commands stands for. */
  variables?: Record<string, string>
  /** The path in the contract that a failure or warning is about. */
  at?: string[]
  known?: true
  /** A skip that leaves the run incomplete. */
  incomplete?: true
  durationMs: number
}

export interface Coverage extends Tally {
  verdict: 'failed' | 'proved' | 'partly proved' | 'not proved' | 'not declared'
}

/** The server publishes something other than the contract that it was given to be held to. */
export interface Mismatch {
  summary: string
  count: number
  /** The first of them. */
  differences: string[]
}

export type LimitInForce = Omit<DeclaredLimit, 'refusal' | 'remember' | 'algorithm' | 'upgradeUrl' | 'retryAfter'>

export interface Report {
  mismatch?: Mismatch
  kit: string
  url: string
  service: string
  /** Null for a server that has none. */
  contract: { source: string; name: string; version?: string; sha256: string } | null
  /** How what the server publishes compares with a contract that was given. */
  published?: 'same' | 'different' | 'none' | 'unknown'
  /** With any overlay laid over them, as is `http`. */
  limits: Record<string, LimitInForce>
  http: Contract['http']
  overlay: { source: string; sha256: string; changes: string[] } | null
  keys?: 'fixtures' | 'hook' | 'given' | 'none'
  options: { only?: string[] }
  /** The options as they were typed. */
  flags: string
  startedAt: string
  durationMs: number
  seed: number
  exitCode: number
  verdict: string
  /** `--only` chose the checks, so the verdict is not one on the whole contract. */
  partial: boolean
  /** Why the kit could not run. */
  error?: string
  summary: Tally
  coverage: Record<string, Coverage>
  warnings: string[]
  /** What would let the kit prove more. */
  advice: string[]
  load?: LoadFigures
  checks: Result[]
}

export interface SkipGroup {
  reason: string
  incomplete: boolean
  /** Each check once, with its subjects or their number. */
  checks: string[]
  /** The first answer that led to one of them. */
  answer?: string
}

const MOST_SUBJECTS = 3
const MOST_CHECKS = 12

export function checkOf(id: string): string {
  return id.split(':')[0] ?? id
}

export function tally(results: Result[]): Tally {
  const counts = STATUSES.map((status) => [status, results.filter((result) => result.status === status).length])
  return Object.fromEntries(counts)
}

export function groupBy(results: Result[], keyOf: (result: Result) => string): [string, Result[]][] {
  return [...new Set(results.map(keyOf))].map((key) => [key, results.filter((result) => keyOf(result) === key)])
}

/** Failures, then warnings. */
export function troublesOf({ checks }: Report): Result[] {
  return ['failed', 'warning'].flatMap((status) => checks.filter((result) => result.status === status))
}

/** A long list is counted by area. The JSON report has every id. */
function summarised(results: Result[]): string[] {
  const byCheck = groupBy(results, ({ id }) => checkOf(id))
  if (byCheck.length > MOST_CHECKS)
    return groupBy(results, ({ id }) => areaOf(id)).map(([area, own]) => `${area} (${own.length})`)
  return byCheck.flatMap(([check, own]) =>
    own.length > MOST_SUBJECTS ? [`${check} (${own.length})`] : own.map(({ id }) => id),
  )
}

/** Those that leave the run incomplete go first, and those that nothing would cure last. */
export function skipGroupsOf({ checks }: Report): SkipGroup[] {
  const urgency = ({ incomplete, needs }: Result): number => (incomplete ? 0 : needs === 'contract' ? 2 : 1)
  const skips = checks.filter(({ status }) => status === 'skipped').sort((a, b) => urgency(a) - urgency(b))
  const reasonOf = ({ group, note = '' }: Result): string => group ?? note
  return groupBy(skips, (result) => `${result.incomplete} ${reasonOf(result)}`).map(([, results]) => ({
    // The note of a run's last cut says when to try again.
    reason:
      (results[0]?.incomplete && results[0].needs === 'circumstance' && results.at(-1)?.note) ||
      reasonOf(results[0] as Result),
    incomplete: Boolean(results[0]?.incomplete),
    checks: summarised(results),
    answer: results.find(({ received }) => received)?.received,
  }))
}

/** What a reader needs to know about a result, as labelled lines. */
export function detailsOf(result: Result): [string, string][] {
  const troubled = result.status === 'failed' || result.status === 'warning'
  const variables = Object.entries(result.variables ?? {}).map(([name, meaning]) => `${name} is ${meaning}`)
  const lines: [string, string | false | undefined][] = [
    ['Rule', troubled && result.rule],
    [result.status === 'skipped' ? 'Reason' : 'Note', result.note],
    ['Sent', !result.curl && result.sent],
    ['Expected', result.expected],
    ['Received', result.received],
    ['Repeat', result.rerun],
    ['Replay', result.curl],
    ['Where', variables.join(', ')],
  ]
  return lines.filter((line): line is [string, string] => Boolean(line[1]))
}

export function scopeOf({ options }: Report): string {
  return `This is not a verdict on the whole contract: it ran with --only ${options.only?.join(',')}.`
}

/** Only a whole run without a known failure is plainly passed. */
export function verdictOf(exitCode: number, results: Result[], partial: boolean): string {
  const outcome = ['Passed', 'Failed', 'No check ran', 'Incomplete'][exitCode] as string
  if (exitCode !== 0) return outcome
  return `${partial ? 'Partial run' : outcome}${results.some(({ known }) => known) ? ' with known failures' : ''}`
}

/** The verdict, and what it does and does not rest on. */
export function headlineOf(report: Report): string[] {
  const { verdict, summary, coverage, error, checks, partial } = report
  if (error) return [`${verdict}: ${error}`]
  const { passed, failed, warning, skipped } = summary
  const counts = `${passed} passed, ${failed} failed, ${counted(warning, 'warning')}, ${skipped} skipped`
  const labels = {
    failed: 'Failures in',
    proved: 'Proved',
    'partly proved': 'Partly proved',
    'not proved': 'Not proved',
    'not declared': 'Not declared',
  }
  const sentences = Object.entries(labels).flatMap(([standing, label]) => {
    const areas = Object.keys(coverage).filter((area) => coverage[area]?.verdict === standing)
    return areas.length > 0 ? [`${label}: ${areas.join(', ')}.`] : []
  })
  const isAlsoIncomplete = failed > 0 && checks.some(({ incomplete }) => incomplete)
  const known = checks.filter((result) => result.known)
  return [
    `${verdict}: ${counts}.`,
    ...(isAlsoIncomplete ? ['The run is also incomplete.'] : []),
    ...(partial ? [scopeOf(report)] : []),
    ...(known.length > 0 ? [`Known failures, counted as warnings: ${summarised(known).join(', ')}.`] : []),
    ...sentences,
  ]
}

export function escapeMarkup(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`)
}
