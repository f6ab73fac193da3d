import type { RefusalStyle } from '../../definition/limits.js'
import { REQUEST_ID_HEADER } from '../../runtime/http/reply.js'
import { codesOf, refuses, termsOnPlans } from '../limits/refusals.js'
import { type Block, blocks, code, codeBlock, plain, table } from '../markdown.js'
import type { Answer, Model } from '../model.js'
import { listOf } from '../words.js'
import { literal } from './print.js'

/** Past this many, naming the tools that give an error would bury the row. */
const MOST_TOOLS_NAMED = 6

const REQUEST_IDS = blocks(
  '## Request ids',
  `Every answer but a 401 has an id in its ${code(REQUEST_ID_HEADER)} header. Give it when you ask why a call was ` +
    'refused or what it cost, and the operator can find that request. The server makes each id, and ignores one that you send.',
)

export function refusalSections(model: Model): string {
  return blocks(statusSection(model), rpcSection(model), toolErrorSection(model), REQUEST_IDS)
}

/** Which limits give this code in this style, or nothing for any other code. */
function limitsBehind(answer: Answer, { rules, spec }: Model, style: RefusalStyle): string {
  const names = rules.limits
    .filter((limit) => limit.refusal === style && codesOf(limit, spec).includes(answer.code))
    .map(({ name }) => code(name))
  return names.length > 0 ? ` From ${listOf(names)}.` : ''
}

/** What a refusal by a limit has beside its code, in `error.data` or in `_meta`. */
function limitDetails({ rules: { limits, plans, phrases } }: Model, style: RefusalStyle): Block {
  const refusing = limits.filter((limit) => refuses(limit) && limit.refusal === style)
  if (refusing.length === 0) return undefined
  const hasBursts = refusing.flatMap((one) => termsOnPlans(one, plans)).some(({ max, capacity }) => capacity !== max)
  const sentences = [
    "A refusal by a limit has that limit's name beside the code, as `limit`.",
    hasBursts && `For a limit with bursts, the sentence goes on: "${plain(phrases.burst ?? '')}"`,
    refusing.some(({ upgradeUrl }) => upgradeUrl) &&
      `Where more can be had, \`upgradeUrl\` stands there too, and the sentence ends: "${plain(phrases.upgrade ?? '')}"`,
  ]
  return sentences.filter(Boolean).join(' ')
}

function statusSection(model: Model): string {
  const { answers } = model
  const refusals = answers
    .filter(({ status }) => status && status !== 200)
    .sort((a, b) => Number(a.status) - Number(b.status))
  const waits = ['429', '503'].filter((wanted) => refusals.some(({ status }) => `${status}` === wanted))
  const when = (answer: Answer): string => {
    if (answer.code === 'internal') return 'The server failed outside a tool call.'
    return plain(answer.when ?? (answer.declared ? 'An upload is refused.' : '')) + limitsBehind(answer, model, 'http')
  }
  const sample = answers.find((answer) => answer.code === 'batch_not_allowed')
  const error = { code: sample?.rpc, message: '...', data: { code: sample?.code } }
  return blocks(
    '## HTTP statuses',
    "**200** is any JSON-RPC answer, a tool's refusal included. **202** answers a body that holds only notifications. " +
      'Any other status is a refusal, whose body is a JSON-RPC error. Branch on `error.data.code`, never on the wording.',
    codeBlock('json', literal({ jsonrpc: '2.0', error })),
    `A ${listOf(waits, 'or')} gives the seconds to wait in the \`Retry-After\` header and in \`error.data.retryAfter\`. ` +
      'In the sentences below, a word in braces stands for a value, which may be worded in any way. The number is `error.code`. ' +
      'A request with several faults is refused for its Host or Origin, then its method, a missing key, its headers, a dead key and its body.',
    limitDetails(model, 'http'),
    table(
      ['Status', 'Number', 'Code', 'When', 'Sentence'],
      refusals.map((answer) => [
        `${answer.status}`,
        `${answer.rpc ?? answer.status}`,
        code(answer.code),
        when(answer),
        plain(answer.sentence),
      ]),
    ),
  )
}

function rpcSection({ answers }: Model): string {
  const errors = answers.filter((answer) => answer.status === 200 || answer.code === 'method_not_found')
  return blocks(
    '## JSON-RPC errors',
    'These come with status 200, as the `error` of the answer.',
    table(
      ['Number', 'Code', 'When', 'Sentence'],
      errors.map((answer) => [`${answer.rpc}`, code(answer.code), plain(answer.when ?? ''), plain(answer.sentence)]),
    ),
  )
}

function toolErrorSection(model: Model): string {
  const { answers, tools } = model
  const when = (answer: Answer): string => {
    const givers = answer.declared
      ? tools.filter(({ errors }) => errors.includes(answer.code)).map(({ name }) => code(name))
      : []
    const named = givers.length > MOST_TOOLS_NAMED ? `${givers.length} tools` : listOf(givers)
    const cause = plain(answer.when ?? '') + limitsBehind(answer, model, 'tool-error')
    return [cause, named && `From ${named}.`].filter(Boolean).join(' ')
  }
  const result = {
    content: [{ type: 'text', text: '...' }],
    isError: true,
    _meta: { 'lintel/error': { code: 'invalid_arguments' } },
  }
  return blocks(
    '## Tool errors',
    'A call that is refused is answered with status 200, `isError`, one sentence and no `structuredContent`. ' +
      'The connection stays usable. Where waiting helps, `retryAfter` stands beside the code, in seconds.',
    codeBlock('json', literal(result)),
    limitDetails(model, 'tool-error'),
    table(
      ['Code', 'When', 'Sentence'],
      answers
        .filter(({ toolError }) => toolError)
        .map((answer) => [code(answer.code), when(answer), plain(answer.sentence)]),
    ),
  )
}
