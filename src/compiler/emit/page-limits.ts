import type { LimitRule } from '../../definition/definition.js'
import { MODERN_REVISION, REVISIONS } from '../../definition/revisions.js'
import { own } from '../json.js'
import type { Model } from '../model.js'
import type { LimitSpec } from '../spec.js'
import { durationInWords, sizeInWords } from '../units.js'
import { counted, listOf } from '../words.js'
import { type Block, blocks, bullets, code, table } from './markdown.js'

const HOLDERS = { key: 'Key', user: 'User, all keys together', account: 'Account, all keys together', ip: 'IP address' }

export function limitsSection(model: Model): string {
  const { rules, spec } = model
  const { limits, plans } = rules
  if (limits.length === 0) return blocks('## Limits', 'This service sets no rate limit and no quota.')

  const byPlan = limits.some(({ max }) => typeof max !== 'number')
  const amounts = ({ max, wording }: LimitRule): string[] =>
    (byPlan ? plans : ['']).map((plan) => {
      const most = typeof max === 'number' ? max : own(max, plan)
      return most === undefined ? 'No limit' : `${most} per ${wording.window}`
    })
  const rows = limits.map((limit) => [
    code(limit.name),
    whatCounts(spec.limits[limit.name] as LimitSpec),
    HOLDERS[limit.per],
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

function whatCounts({ counts, kind, tools, except }: LimitSpec): string {
  if (counts !== 'calls') return counts === 'messages' ? 'Messages' : 'New key exchanges'
  const chosen = tools ? `Calls to ${listOf(tools.map(code), 'or')}` : kind ? `Calls to ${kind} tools` : 'Tool calls'
  return except?.length ? `${chosen}, except ${listOf(except.map(code))}` : chosen
}

function kindNotes({ spec, tools }: Model): Block[] {
  const kinds = new Set(Object.values(spec.limits).flatMap(({ kind }) => kind ?? []))
  return [...kinds].map((kind) => {
    const names = tools.filter((tool) => tool.kind === kind).map(({ name }) => code(name))
    return `The **${kind}** tools: ${listOf(names)}.`
  })
}

function countingNotes(limits: readonly LimitRule[]): Block[] {
  const any = (test: (limit: LimitRule) => unknown): boolean => limits.some(test)
  const remembered = limits.find(({ rememberMs }) => rememberMs !== null)?.rememberMs
  return [
    any(({ counts }) => counts === 'messages')
      ? 'A **message** is any JSON-RPC request or notification, and each one in a batch counts. Connecting with ' +
        '`initialize` costs two; under revision 2026-07-28 there is no need to connect. With a valid key, a request ' +
        'that is refused as malformed or for its scope costs one.'
      : 'Connecting and listing tools are not counted as calls.',
    any(({ counts }) => counts === 'calls') &&
      'A **call** is one `tools/call`. It counts even if its arguments are then refused, but not if its tool is unknown or its key lacks the scope.',
    typeof remembered === 'number' &&
      'A **key exchange** is presenting a credential that was not accepted from your address in the last ' +
        `${durationInWords(remembered).replace(/^1 /, '')}. A dead key counts every time, a request without one never, and keys in use carry on when the limit is reached.`,
    any(({ per }) => per === 'user') && 'A key that names no user counts as a user of its own.',
    any(({ per }) => per === 'ip') && 'IPv6 addresses count by their /64 network.',
    any(({ windowMs }) => windowMs) &&
      'A window slides: no span of that length holds more than the limit, and room comes back as earlier use ages out.',
    any(({ period }) => period === 'day') && 'A day begins at 00:00 UTC.',
    any(({ period }) => period === 'month') && 'A month begins at 00:00 UTC on its first day.',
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
