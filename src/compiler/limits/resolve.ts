import type { LimitRule } from '../../definition/limits.js'
import { filterEntries } from '../json.js'
import type { ToolModel } from '../model.js'
import type { LimitSpec } from '../spec.js'
import { milliseconds } from '../units.js'
import { listOf } from '../words.js'
import { COUNTS } from './counts.js'
import { PER } from './holders.js'
import { describeMeter, metersOf } from './meters.js'
import { forEachPlan } from './plans.js'
import { selects } from './selection.js'

/** Past this many, a sentence names the limit and not its tools. */
const MOST_TOOLS_NAMED = 3

export function resolveLimit(
  name: string,
  limit: LimitSpec,
  tools: readonly ToolModel[],
  plans: readonly string[],
): LimitRule {
  const { counts, per } = limit
  const { noun, selectsTools, defaults } = COUNTS[counts]
  const max = forEachPlan(limit.max, plans)
  const burst = limit.burst === undefined ? max : forEachPlan(limit.burst, plans)
  const [meter = { kind: 'level' }] = metersOf({ ...limit, burst })
  const countable = tools.filter((tool) => selectsTools && (tool.paid || counts !== 'credits'))
  const selected = countable.filter((tool) => selects(limit, tool)).map((tool) => tool.name)
  const retryAfter = limit.retryAfter ?? defaults.retryAfter
  const remember = limit.remember ?? defaults.remember
  const narrowed = (words: string): string => {
    if (limit.kind) return `${limit.kind} ${words}`
    if (!limit.tools) return words
    const few = selected.length > 0 && selected.length <= MOST_TOOLS_NAMED
    return few ? `${words} to ${listOf(selected, 'or')}` : `${words} under ${name}`
  }
  return {
    name,
    counts,
    meter,
    per,
    max,
    refusal: limit.refusal ?? defaults.refusal,
    tools: selected,
    rememberMs: remember ? milliseconds(remember) : null,
    ...(retryAfter && { retryAfterMs: milliseconds(retryAfter) }),
    ...(limit.enforce === false && { enforce: false }),
    ...(limit.upgradeUrl && { upgradeUrl: limit.upgradeUrl }),
    wording: {
      counts: narrowed(`${noun}s`),
      countsOne: narrowed(noun),
      per: PER[per].noun,
      window: describeMeter(meter).span,
    },
  }
}

export function withoutUnlimited(max: LimitSpec['max']): LimitRule['max'] {
  return typeof max === 'number' ? max : (filterEntries(max, (most) => most !== 'unlimited') as Record<string, number>)
}
