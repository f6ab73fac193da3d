import type { LimitRule } from '../../definition/limits.js'
import type { LimitSpec, Spec } from '../spec.js'
import { milliseconds } from '../units.js'
import { listOf } from '../words.js'
import { COUNTS } from './counts.js'
import { PER } from './holders.js'
import { describeMeter, meterOf } from './meters.js'
import { burstOf, forEachPlan, numbersIn } from './plans.js'
import { selectedTools } from './selection.js'

/** Past this many, a sentence names the limit and not its tools. */
const MOST_TOOLS_NAMED = 3

export function resolveLimit(name: string, written: LimitSpec, spec: Spec): LimitRule {
  const { counts, per } = written
  const { noun, defaults } = COUNTS[counts]
  const { refusal = 'http', remember, retryAfter, enforce, upgradeUrl } = { ...defaults, ...written }
  const max = forEachPlan(written.max, spec.plans)
  const meter = meterOf(written, burstOf(written, spec.plans))
  const tools = selectedTools(written, spec.tools)
  const narrowed = (words: string): string => withTools(words, written, { name, max, tools })
  return {
    name,
    counts,
    meter,
    per,
    max,
    refusal,
    tools,
    rememberMs: remember ? milliseconds(remember) : null,
    ...(retryAfter && { retryAfterMs: milliseconds(retryAfter) }),
    ...(enforce === false && { enforce }),
    ...(upgradeUrl && { upgradeUrl }),
    wording: {
      counts: narrowed(`${noun}s`),
      countsOne: narrowed(noun),
      per: PER[per].noun,
      window: describeMeter(meter).span,
    },
  }
}

/** Words that fit "the limit of 5 ... per minute", "the limit of 5 ... at once" and "the plan includes no ...". */
function withTools(noun: string, written: LimitSpec, limit: Pick<LimitRule, 'name' | 'max' | 'tools'>): string {
  const { selects } = COUNTS[written.counts]
  if (!selects) return noun
  // "No calls" would be untrue where some tools are left open.
  const mustNameTools = written.tools || (written.except?.length && numbersIn(limit.max).includes(0))
  // Every paid tool acts, so a kind says nothing of credits.
  if (!mustNameTools) return written.kind && selects.among === 'all' ? `${written.kind} ${noun}` : noun
  const areFew = limit.tools.length > 0 && limit.tools.length <= MOST_TOOLS_NAMED
  return areFew ? `${noun} ${selects.preposition} ${listOf(limit.tools, 'or')}` : `${noun} under ${limit.name}`
}
