import { COUNTED, HOLDERS, type LimitRule, maxOnPlan, reachMs } from '../../definition/limits.js'
import { MODERN_REVISION, REVISIONS } from '../../definition/revisions.js'
import { COUNTS } from '../limits/counts.js'
import { PER } from '../limits/holders.js'
import { describeMeter, METERS } from '../limits/meters.js'
import { type Block, blocks, bullets, code, table } from '../markdown.js'
import type { Model } from '../model.js'
import type { LimitSpec } from '../spec.js'
import { durationInWords, sizeInWords } from '../units.js'
import { counted, listOf } from '../words.js'

export function limitsSection(model: Model): string {
  const { rules, spec } = model
  const { limits, plans } = rules
  if (limits.length === 0) return blocks('## Limits', 'This service sets no rate limit and no quota.')

  const byPlan = limits.some(({ max }) => typeof max !== 'number')
  const amounts = (limit: LimitRule): string[] =>
    (byPlan ? plans : ['']).map((plan) => {
      const most = maxOnPlan(limit, plan)
      return most === undefined ? 'No limit' : `${most} per ${limit.wording.window}`
    })
  const rows = limits.map((limit) => [
    code(limit.name),
    COUNTS[limit.counts].page.whatCounts(spec.limits[limit.name] as LimitSpec),
    PER[limit.per].page.forEach,
    ...amounts(limit),
    limit.refusal === 'http' ? '429' : 'Tool error',
  ])
  const most = byPlan ? plans.map((plan) => `Plan ${code(plan)}`) : ['Most']
  return blocks(
    '## Limits',
    table(['Limit', 'What counts', 'For each', ...most, 'Over it'], rows),
    bullets(
      ...kindNotes(model),
      ...countingNotes(limits),
      byPlan &&
        `An account without a plan has the limits of ${code(plans[0] ?? '')}. A change of plan applies from the next request.`,
    ),
  )
}

function kindNotes({ spec, tools }: Model): Block[] {
  const kinds = new Set(Object.values(spec.limits).flatMap(({ kind }) => kind ?? []))
  return [...kinds].map((kind) => {
    const names = tools.filter((tool) => tool.kind === kind).map(({ name }) => code(name))
    return `The **${kind}** tools: ${listOf(names)}.`
  })
}

function countingNotes(limits: readonly LimitRule[]): Block[] {
  const ofCounts = COUNTED.map((counts) => {
    const { note, noteIfUncounted } = COUNTS[counts].page
    const limit = limits.find((one) => one.counts === counts)
    return limit ? note(limit) : noteIfUncounted
  })
  const ofHolders = HOLDERS.map((per) => limits.some((limit) => limit.per === per) && PER[per].page.note)
  const shortestFirst = limits.map(({ meter }) => meter).sort((a, b) => reachMs(a) - reachMs(b))
  const meters = Object.keys(METERS).flatMap((kind) => shortestFirst.filter((meter) => meter.kind === kind))
  return [
    ...ofCounts,
    ...ofHolders,
    ...new Set(meters.map((meter) => describeMeter(meter).pageNote)),
    'What a limit refuses uses none of that limit, and the refusal says how long to wait.',
  ]
}

export function requestsSection({ rules }: Model): string {
  const { http, tools } = rules
  const timeouts = Object.values(tools).map(({ timeoutMs }) => timeoutMs)
  const span = [...new Set([Math.min(...timeouts), Math.max(...timeouts)])].map(durationInWords)
  const accept =
    http.accept === 'strict'
      ? 'must cover both `application/json` and `text/event-stream`'
      : 'must cover `application/json`'
  return blocks(
    '## One request',
    table(
      ['What', 'Most', 'Over it'],
      [
        [
          'Body',
          `${sizeInWords(http.maxBodyBytes)}${http.maxBodyBytes % 1024 === 0 ? ` (${http.maxBodyBytes} bytes)` : ''}`,
          '413',
        ],
        ['Batch', counted(http.maxBatch, 'message'), '400'],
        ['Nesting of arrays and objects, with the outermost', counted(http.maxDepth, 'level'), '400'],
        ['Time to send the body', durationInWords(http.bodyTimeoutMs), '408'],
        ['Time for a tool to run', span.length > 1 ? `${span.join(' to ')}, by tool` : `${span[0]}`, 'Tool error'],
      ],
    ),
    `The body is \`application/json\`, and \`Accept\` ${accept}. The protocol revisions are ${listOf(REVISIONS)}, and each before ${MODERN_REVISION} takes batches.`,
    "The bounds of each tool's arguments are in its input schema. An argument past one gets `invalid_arguments`.",
  )
}
