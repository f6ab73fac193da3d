import type { CallStep } from '../../../definition/scenarios.js'
import { suggest } from '../../../definition/suggest.js'
import type { Path, Report } from '../../diagnostics.js'
import { own } from '../../json.js'
import { placeholdersOf, resolveSentences } from '../../sentences.js'
import type { Spec, ToolSpec } from '../../spec.js'

const OF_A_PAID_CALL = ['over_max_credits', 'daily_limit', 'low_balance', 'trial_ended', 'idempotency_conflict']
const OF_A_STORED_FILE = ['file_too_large', 'storage_full']
const OF_AN_UPLOAD = [...OF_A_STORED_FILE, 'invalid_link', 'unsupported_media_type']
const CANNOT_PAY = ['dailyCapped', 'noCredits', 'trialEnded']
const NEED_A_RESULT = ['keep', 'expect', 'lacks', 'absent', 'upload', 'fetch'] as const

/** What one call can bring about. Limits and outages are left out, since a scenario is run clear of them. */
function codesOf(tool: ToolSpec, spec: Spec): string[] {
  const mayNotFind = tool.kind === 'acting' || Object.keys(spec.resources).length > 0
  return [
    ...tool.errors,
    'invalid_arguments',
    ...(mayNotFind ? ['not_found'] : []),
    ...(tool.scopes.length > 0 ? ['insufficient_scope'] : []),
    ...(tool.paid ? OF_A_PAID_CALL : []),
    ...(spec.files ? OF_A_STORED_FILE : []),
  ]
}

function checkCode(code: string, possible: readonly string[], giver: string, path: Path, report: Report): boolean {
  if (possible.includes(code)) return true
  const fix = suggest(code, possible) ?? `It can give ${[...new Set(possible)].join(', ') || 'no code'}.`
  report.add('undeclared', path, `names ${JSON.stringify(code)}, which ${giver} cannot give in a scenario. ${fix}`)
  return false
}

export function checkUploadCode(code: string, { files }: Spec, path: Path, report: Report): void {
  checkCode(code, files ? [...files.errors, ...OF_AN_UPLOAD] : [], 'an upload', path, report)
}

export function checkRefusal(step: CallStep, tool: ToolSpec, spec: Spec, path: Path, report: Report): void {
  const { refused, says } = step
  if (refused === undefined) {
    if (says) report.add('conflict', [...path, 'says'], "is about a refusal's sentence. Add refused, or remove it.")
    return
  }
  for (const key of NEED_A_RESULT.filter((one) => step[one])) {
    report.add('conflict', [...path, key], 'needs a result, and a refused call has none. Remove it, or refused.')
  }
  if (!checkCode(refused, codesOf(tool, spec), step.call, [...path, 'refused'], report) || !says) return
  const sentence = own(resolveSentences(spec), refused)?.sentence
  if (sentence === undefined) return
  const names = placeholdersOf(sentence)
  for (const name of Object.keys(says).filter((one) => !names.includes(one))) {
    const fix = suggest(name, names) ?? `It has ${names.map((one) => `{${one}}`).join(', ') || 'none'}.`
    report.add('placeholder', [...path, 'says', name], `is not a placeholder in the sentence of ${refused}. ${fix}`)
  }
}

export function checkRole(
  { as, call, refused }: CallStep,
  tool: ToolSpec,
  spec: Spec,
  path: Path,
  report: Report,
): void {
  const mistake = (problem: string): void => report.add('conflict', [...path, 'as'], problem)
  if (as && CANNOT_PAY.includes(as) && !Object.values(spec.tools).some(({ paid }) => paid)) {
    mistake(`is ${as}, a key that cannot pay, and the spec has no paid tool.`)
  } else if (as === 'newcomer' && tool.kind === 'acting') {
    mistake(`is newcomer, an account that stays as it was made, and ${call} acts. Only reading tools suit it.`)
  } else if (as === 'scoped' && tool.scopes.length === 0) {
    mistake(`is scoped, a key that lacks a scope of the tool, and ${call} needs none.`)
  } else if (as === 'scoped' && refused !== 'insufficient_scope') {
    mistake(`is scoped, a key that lacks a scope of ${call}. Write refused: insufficient_scope.`)
  } else if (as !== 'scoped' && refused === 'insufficient_scope' && tool.scopes.length > 0) {
    report.add(
      'conflict',
      [...path, 'refused'],
      'is insufficient_scope, and this key has every scope. Write as: scoped.',
    )
  }
}
