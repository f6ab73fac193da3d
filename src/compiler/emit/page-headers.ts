import { type Counted, type LimitRule, reachMs } from '../../definition/limits.js'
import { MOST_NAMED } from '../../runtime/admission/gauges.js'
import { refuses, termsOnPlans } from '../limits/refusals.js'
import { type Block, blocks, bullets, codeBlock } from '../markdown.js'
import type { Model } from '../model.js'
import { SECOND } from '../units.js'

const NAMED_IN_HEADERS: readonly Counted[] = ['requests', 'messages', 'calls', 'running']

/** The limits that `RateLimit` can name. */
export function limitsInHeaders({ rules: { http, limits, plans } }: Model): LimitRule[] {
  const isNamed = (limit: LimitRule): boolean =>
    NAMED_IN_HEADERS.includes(limit.counts) && refuses(limit) && termsOnPlans(limit, plans).length > 0
  return http.rateLimitHeaders ? limits.filter(isNamed) : []
}

/** The headers after a first use of the limit, on the first plan that has access. */
function exampleOf(limit: LimitRule, plans: readonly string[]): string {
  const { max = 0, capacity = 0 } = termsOnPlans(limit, plans).find((terms) => terms.max > 0) ?? {}
  const { name, meter } = limit
  const seconds = reachMs(meter) / SECOND
  // A span that begins at set times is shown half gone.
  const freesIn = meter.kind === 'bucket' ? seconds / max : seconds / (meter.kind === 'sliding' ? 1 : 2)
  const span = meter.kind === 'level' ? 'qu="concurrent-requests"' : `w=${seconds}`
  const burst = capacity === max ? '' : `;lintel-burst=${capacity}`
  const wait = meter.kind === 'level' || max === 0 ? '' : `;t=${Math.ceil(freesIn)}`
  return [
    `RateLimit-Policy: "${name}";q=${max};${span}${burst}`,
    `RateLimit: "${name}";r=${Math.max(0, capacity - 1)}${wait}`,
  ].join('\n')
}

export function rateLimitHeadersSection(model: Model): Block {
  const { plans, limits: all } = model.rules
  const limits = limitsInHeaders(model)
  const timed = limits.find(({ meter }) => meter.kind !== 'level')
  const sample = timed ?? limits[0]
  if (!sample) return undefined
  const terms = limits.flatMap((limit) => termsOnPlans(limit, plans))
  const unnamed = all.some((limit) => !limits.includes(limit) || termsOnPlans(limit, plans).length < plans.length)
  return blocks(
    '## Rate limit headers',
    'Answers to a valid key tell how much room is left, in the fields of the IETF draft "RateLimit header fields for HTTP":',
    codeBlock('http', exampleOf(sample, plans)),
    bullets(
      timed
        ? '`q` is the limit, and `w` its span in seconds. `r` is what is left, and `t` the seconds until there is more.'
        : '`q` is the limit, and `r` is what is left.',
      terms.some(({ max, capacity }) => capacity !== max) && '`lintel-burst` is the most at once.',
      limits.some(({ counts }) => counts === 'running') &&
        `\`qu="concurrent-requests"\` marks a limit on running calls${timed ? ', which has no `w` or `t`' : ''}.`,
      terms.some(({ max }) => max === 0) && 'With `q=0` the plan has no access, and waiting will not help.',
      'An answer names the limits that its request counts under' +
        (limits.some(({ counts }) => counts === 'calls') ? ', or if there are none the limits on calls' : '') +
        `${limits.length > 1 ? ', with commas between them' : ''}. A 401 names none.`,
      limits.length > MOST_NAMED && `It names at most ${MOST_NAMED}.`,
      unnamed && 'Only limits on requests, messages and calls are named, and only where they can refuse your account.',
    ),
  )
}
