import { COUNTED, HOLDERS, type LimitRule, termsOf } from '../../definition/limits.js'
import { PER } from '../limits/holders.js'
import { codesOf, refuses } from '../limits/refusals.js'
import { type Block, blocks, bullets, code, table } from '../markdown.js'
import type { Model } from '../model.js'
import type { LimitSpec } from '../spec.js'
import { amountOf, inDigits, listOf } from '../words.js'
import { COUNT_WORDS, meterWords } from './page-counts.js'

export function limitsSection(model: Model): string {
  const { rules, spec } = model
  const { limits, plans } = rules
  if (limits.length === 0) return blocks('## Limits', 'This service sets no rate limit and no quota.')

  const byPlan = limits.some(variesByPlan)
  const rows = limits.map((limit) => [
    code(limit.name),
    COUNT_WORDS[limit.counts].whatCounts(spec.limits[limit.name] as LimitSpec),
    PER[limit.per].page.forEach,
    ...(byPlan ? plans : [null]).map((plan) => amountOn(plan, limit)),
    meterWords(limit.meter).resets ?? COUNT_WORDS[limit.counts].frees ?? '',
    overIt(limit, model),
  ])
  const most = byPlan ? plans.map((plan) => `Plan ${code(plan)}`) : ['Most']
  return blocks(
    '## Limits',
    table(['Limit', 'What counts', 'For each', ...most, 'Resets', 'Over it'], rows),
    ...upgradeNotes(limits),
    bullets(
      ...kindNotes(model),
      ...countingNotes(limits),
      ...refusalNotes(model),
      byPlan &&
        `An account without a plan has the limits of ${code(plans[0] ?? '')}. A change of plan applies from the next request.`,
      limits.some(({ per }) => PER[per].hasPlan) &&
        'An account may have terms of its own in place of these. Its Settings show the limits that hold for it, and how much is used.',
    ),
  )
}

const variesByPlan = ({ max, meter }: LimitRule): boolean =>
  typeof max !== 'number' || (meter.kind === 'bucket' && typeof meter.burst !== 'number')

function amountOn(plan: string | null, limit: LimitRule): string {
  const terms = termsOf(limit, plan)
  if (!terms) return 'No limit'
  const { max, capacity } = terms
  if (limit.counts === 'keys') return max === 0 ? 'No keys' : amountOf(max, 'key')
  if (max === 0 && refuses(limit)) return 'No access'
  if (limit.meter.kind === 'level') return `${inDigits(max)} at once`
  const rate = `${inDigits(max)} per ${limit.wording.window}`
  return limit.meter.kind === 'bucket' && max > 0 ? `${rate}, bursts of ${inDigits(capacity)}` : rate
}

function overIt(limit: LimitRule, { spec }: Model): string {
  if (limit.enforce === false) return 'Recorded, not enforced'
  if (!refuses(limit)) return 'No new key is made'
  if (limit.refusal === 'tool-error') return 'Tool error'
  return codesOf(limit, spec).includes('not_in_plan') ? '429, or 403 with no access' : '429'
}

/** The spec's schema keeps out of a URL whatever could end an autolink, and nothing inside one is Markdown. */
function upgradeNotes(limits: readonly LimitRule[]): string[] {
  return [...new Set(limits.flatMap(({ upgradeUrl }) => upgradeUrl ?? []))].map((url) => {
    const names = limits.filter(({ upgradeUrl }) => upgradeUrl === url).map(({ name }) => code(name))
    return `To raise ${names.length < limits.length ? listOf(names, 'or') : 'your limits'}, see <${url}>.`
  })
}

function kindNotes({ spec, tools }: Model): Block[] {
  const kinds = new Set(Object.values(spec.limits).flatMap(({ kind }) => kind ?? []))
  return [...kinds].map((kind) => {
    const names = tools.filter((tool) => tool.kind === kind).map(({ name }) => code(name))
    return `The **${kind}** tools: ${listOf(names)}.`
  })
}

function countingNotes(limits: readonly LimitRule[]): Block[] {
  const first = (counts: string): LimitRule | undefined => limits.find((limit) => limit.counts === counts)
  const countsTraffic = first('messages') ?? first('requests')
  const ofCounts = COUNTED.flatMap((counts) => first(counts) ?? []).flatMap((limit) => [
    COUNT_WORDS[limit.counts].note(limit),
    limit.counts === 'calls' && !countsTraffic && 'Connecting and listing tools are not counted as calls.',
  ])
  return [
    ...ofCounts,
    ...HOLDERS.map((per) => limits.some((limit) => limit.per === per && limit.counts !== 'keys') && PER[per].page.note),
    limits.some(({ counts, per }) => counts === 'keys' && per === 'user') &&
      'Under a limit on keys for each user, the keys that name no user count together.',
    ...new Set(limits.map(({ meter }) => meterWords(meter).note)),
  ]
}

function refusalNotes({ rules: { limits }, answers }: Model): Block[] {
  return [
    limits.some(refuses) &&
      'What a limit refuses uses none of that limit, and where waiting helps, the refusal says how long.',
    answers.some((answer) => answer.code === 'not_in_plan' && !answer.declared) &&
      'With **no access**, the refusal is `not_in_plan`, and waiting does not help.',
    limits.some(({ enforce }) => enforce === false) &&
      'A limit that is **recorded, not enforced** refuses nothing. Use past it is counted, and the operator sees it.',
  ]
}
