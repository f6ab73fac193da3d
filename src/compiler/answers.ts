import type { CodeNumbers } from '../definition/definition.js'
import type { LimitRule, RefusalStyle } from '../definition/limits.js'
import { own } from './json.js'
import { type BuiltIn, builtInsOf } from './language.js'
import { codesOf } from './limits/refusals.js'
import type { Answer } from './model.js'
import type { ErrorSpec, Spec } from './spec.js'

type Styles = readonly RefusalStyle[]

const BOTH: Styles = ['http', 'tool-error']
const UPLOAD_REFUSED = 422
const FILES_ONLY = ['file_too_large', 'storage_full', 'invalid_link']
const ON_EVERY_ROUTE = ['unsupported_media_type', 'body_timeout', 'unavailable', 'overloaded', 'internal']

/** A code with no HTTP status of its own refuses a whole request only from `checkUpload`. */
export function numbersOf(builtIn: BuiltIn | undefined): CodeNumbers {
  const stated = builtIn?.httpStatus ?? builtIn?.status ?? 200
  const status = stated === 200 ? UPLOAD_REFUSED : stated
  return { status, rpc: builtIn?.rpc ?? status }
}

/** The refusals that this service can give. Its page, contract and OpenAPI document list no others. */
export function resolveAnswers(
  spec: Spec,
  limits: readonly LimitRule[],
  sentences: Record<string, ErrorSpec>,
): Answer[] {
  const listed = new Set(Object.values(spec.tools).flatMap((tool) => tool.errors))
  const builtIns = builtInsOf(spec)
  const conditional = conditionalStyles(spec, limits, listed)
  const answers = Object.entries(sentences).map(([code, wording]): Answer => {
    const builtIn = own(builtIns, code)
    if (!builtIn) {
      const status = spec.files?.errors.includes(code) ? UPLOAD_REFUSED : undefined
      return { code, ...wording, declared: true, status, toolError: listed.has(code), routes: ['files'] }
    }
    const usual: Styles = builtIn.status === 200 && !builtIn.rpc ? ['tool-error'] : ['http']
    const styles = conditional[code] ?? usual
    const status = styles.includes('http') ? (builtIn.httpStatus ?? builtIn.status) : undefined
    const routes: Answer['routes'] = ON_EVERY_ROUTE.includes(code)
      ? ['mcp', 'files']
      : [FILES_ONLY.includes(code) ? 'files' : 'mcp']
    return {
      code,
      ...wording,
      declared: false,
      status,
      rpc: builtIn.rpc,
      toolError: styles.includes('tool-error'),
      routes,
    }
  })
  return answers.filter(({ status, toolError }) => status !== undefined || toolError)
}

function conditionalStyles(
  spec: Spec,
  limits: readonly LimitRule[],
  listed: ReadonlySet<string>,
): Partial<Record<string, Styles>> {
  const tools = Object.values(spec.tools)
  const resources = Object.values(spec.resources)
  const given = (condition: unknown, styles: Styles = ['tool-error']): Styles => (condition ? styles : [])
  const paid = given(tools.some((tool) => tool.paid))
  const replays = given(tools.some((tool) => tool.paid || tool.replay))
  const hasUpstream = tools.some((tool) => tool.upstream !== undefined)
  const upstream = (code: string): Styles =>
    given(hasUpstream || listed.has(code) || resources.some(({ table }) => !table))
  const ofLimits = (code: string): Styles =>
    limits.filter((limit) => codesOf(limit, spec).includes(code)).map(({ refusal }) => refusal)
  return {
    batch_over_limit: ofLimits('batch_over_limit'),
    insufficient_scope: given(
      tools.some((tool) => tool.scopes.length > 0),
      // An OAuth app gets the 403 either way.
      spec.http.oauth ? [spec.missingScope, 'http'] : [spec.missingScope],
    ),
    rate_limited: ofLimits('rate_limited'),
    quota_exceeded: ofLimits('quota_exceeded'),
    too_many_running: ofLimits('too_many_running'),
    spending_limit: ofLimits('spending_limit'),
    not_in_plan: ofLimits('not_in_plan'),
    // In a batch, these may come after calls that went through.
    unauthorized: spec.http.maxBatch > 1 ? BOTH : ['http'],
    overloaded: BOTH,
    unavailable: BOTH,
    internal: BOTH,
    // Any write may refer to a row that the caller cannot see.
    not_found: given(
      hasUpstream || resources.length > 0 || listed.has('not_found') || tools.some(({ kind }) => kind === 'acting'),
    ),
    over_max_credits: paid,
    daily_limit: paid,
    low_balance: paid,
    trial_ended: paid,
    idempotency_conflict: replays,
    still_running: replays,
    upstream_limited: upstream('upstream_limited'),
    upstream_unavailable: upstream('upstream_unavailable'),
    file_too_large: given(spec.files, BOTH),
    storage_full: given(spec.files, BOTH),
    invalid_link: given(spec.files, ['http']),
  }
}
