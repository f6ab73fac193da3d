import type { Cure } from '../run/verdict.js'

export const STATUSES = ['failed', 'warning', 'skipped', 'passed'] as const

export type Status = (typeof STATUSES)[number]

/** Every text in it is masked. */
export interface Result {
  /** The check's id, and after a colon the tool, limit or revision if it has several. */
  id: string
  status: Status
  rule: string
  /** What a pass measured, or why it was skipped. */
  note?: string
  needs?: Cure
  expected?: string
  received?: string
  curl?: string
  known?: true
  /** A skip that `--strict` or `--require` does not accept. */
  incomplete?: true
  durationMs: number
}

export interface Report {
  kit: string
  url: string
  service: string
  startedAt: string
  durationMs: number
  seed: number
  exitCode: number
  verdict: string
  summary: Record<Status, number>
  warnings: string[]
  checks: Result[]
}

/** What a reader needs to know about a result, as labelled lines. */
export function detailsOf(result: Result, seed: number): [string, string][] {
  const troubled = result.status === 'failed' || result.status === 'warning'
  const lines: [string, string | false | undefined][] = [
    ['Rule', troubled && result.rule],
    [result.status === 'skipped' ? 'Reason' : 'Note', result.note],
    ['Expected', result.expected],
    ['Received', result.received],
    ['Replay', troubled && result.curl],
    ['Seed', result.status === 'failed' && String(seed)],
  ]
  return lines.filter((line): line is [string, string] => Boolean(line[1]))
}

export function tallyOf({ summary }: Report): string {
  const { passed, failed, warning, skipped } = summary
  return `${passed} passed, ${failed} failed, ${warning} ${warning === 1 ? 'warning' : 'warnings'}, ${skipped} skipped`
}

export function escapeMarkup(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`)
}
