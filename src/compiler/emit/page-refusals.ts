import { codeWhenFull, type LimitRule, type RefusalStyle } from '../../definition/limits.js'
import { blocks, code, codeBlock, plain, table } from '../markdown.js'
import type { Answer, Model } from '../model.js'
import { listOf } from '../words.js'
import { literal } from './print.js'

/** Past this many, naming the tools that give an error would bury the row. */
const MOST_TOOLS_NAMED = 6

export function refusalSections(model: Model): string {
  return blocks(statusSection(model), rpcSection(model), toolErrorSection(model))
}

/** Which limits give this code in this style, or nothing for any other code. */
function limitsBehind(answer: Answer, limits: readonly LimitRule[], style: RefusalStyle): string {
  const names = limits
    .filter((limit) => limit.refusal === style && answer.code === codeWhenFull(limit))
    .map(({ name }) => code(name))
  return names.length > 0 ? ` From ${listOf(names)}.` : ''
}

function statusSection({ answers, rules }: Model): string {
  const refusals = answers
    .filter(({ status }) => status && status !== 200)
    .sort((a, b) => Number(a.status) - Number(b.status))
  const waits = ['429', '503'].filter((wanted) => refusals.some(({ status }) => `${status}` === wanted))
  const when = (answer: Answer): string => {
    if (answer.code === 'internal') return 'The server failed outside a tool call.'
    return (
      plain(answer.when ?? (answer.declared ? 'An upload is refused.' : '')) +
      limitsBehind(answer, rules.limits, 'http')
    )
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

function toolErrorSection({ answers, tools, rules }: Model): string {
  const when = (answer: Answer): string => {
    const givers = answer.declared
      ? tools.filter(({ errors }) => errors.includes(answer.code)).map(({ name }) => code(name))
      : []
    const named = givers.length > MOST_TOOLS_NAMED ? `${givers.length} tools` : listOf(givers)
    const cause = plain(answer.when ?? '') + limitsBehind(answer, rules.limits, 'tool-error')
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
    table(
      ['Code', 'When', 'Sentence'],
      answers
        .filter(({ toolError }) => toolError)
        .map((answer) => [code(answer.code), when(answer), plain(answer.sentence)]),
    ),
  )
}
