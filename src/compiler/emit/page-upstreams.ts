import type { UpstreamRule } from '../../definition/upstreams.js'
import { type Block, blocks, bullets, code, plain, table } from '../markdown.js'
import type { Model, ToolModel } from '../model.js'
import { givesFencedText, tellsWhoCalls, toolsByUpstream } from '../published-upstreams.js'
import { durationInWords, sizeInWords } from '../units.js'
import { listOf } from '../words.js'

/** Past this many, naming the tools would bury the sentence. The tools page says it of each. */
const MOST_TOOLS_NAMED = 6

export const toolsInWords = (names: readonly string[]): string =>
  names.length > MOST_TOOLS_NAMED ? `${names.length} tools` : listOf(names.map(code))

export function upstreamsSection(model: Model): Block {
  const { rules } = model
  const served = toolsByUpstream(rules)
  if (served.size === 0) return undefined
  const rows = [...served].map(([name, tools]) => {
    const { maxReplyBytes, retryAfterMs } = rules.upstreams[name] as UpstreamRule
    const timeouts = tools.map((tool) => rules.tools[tool]?.timeoutMs ?? 0)
    const span = [...new Set([Math.min(...timeouts), Math.max(...timeouts)])].map(durationInWords)
    const deadline = span.length > 1 ? `${span.join(' to ')}, by tool` : `${span[0]}`
    return [code(name), toolsInWords(tools), sizeInWords(maxReplyBytes), deadline, durationInWords(retryAfterMs)]
  })
  const passing = model.tools.filter(({ upstream }) => upstream !== undefined)
  return blocks(
    '## Services behind this one',
    'Some calls are passed on to another service, once they have met the rules above. It may have limits and rules of its own.',
    table(['Service', 'Serves', 'Largest reply', 'Deadline', 'Usual wait'], rows),
    bullets(
      'When it is busy or down, you get `upstream_limited` or `upstream_unavailable`, with the wait that it names, or else the usual one.',
      'When it will not take a call that fits the input schema, you get `upstream_refused`, with its own words.',
      ...actingNotes(passing, model),
      ...isolationNotes(passing, model),
      ...replyNotes(passing, model),
    ),
  )
}

function actingNotes(passing: ToolModel[], { rules }: Model): Block[] {
  if (!passing.some(({ kind }) => kind === 'acting')) return []
  return [
    'This server never repeats an acting call on its own, and cannot roll back what the other service has done.',
    'Where the outcome of such a call is unknown, the code is `upstream_unavailable`, with `mayHaveHappened: true` beside it ' +
      `in \`_meta["lintel/error"]\`. The sentence is then: "${plain(rules.phrases.outcomeUnknown ?? '')}"`,
  ]
}

function isolationNotes(passing: ToolModel[], { rules }: Model): Block[] {
  const owned = Object.keys(rules.resources).filter((name) => rules.resources[name]?.ownedBy)
  const nameless = passing.filter(({ name }) => !tellsWhoCalls(name, rules)).map(({ name }) => name)
  return [
    owned.length > 0 &&
      `The other service is told who calls, and answers for each id of ${listOf(owned.map(plain))}. ` +
        'An id that it keeps from you is `not_found`, like one that never existed.',
    nameless.length > 0 &&
      `For ${toolsInWords(nameless)}, the other service is not told which account calls. ` +
        'It does not keep accounts apart: what one reads or writes there, others may see.',
  ]
}

function replyNotes(passing: ToolModel[], { rules }: Model): Block[] {
  const { emptyReply = '', leftOut = '', allLeftOut = '' } = rules.phrases
  const ofApis = passing.filter(({ name }) => rules.tools[name]?.upstream?.kind === 'rest')
  return [
    ofApis.some(({ output }) => output) &&
      `An item or an optional field that does not fit the output schema is left out, and a second text block says: "${plain(leftOut)}" If no field fits, it says: "${plain(allLeftOut)}"`,
    ofApis.some(({ output }) => !output) &&
      `A tool without an output schema gives the reply as one block of text, an image, audio or a file. For an empty one it says: "${plain(emptyReply)}"`,
    ofApis.length < passing.length &&
      'The content blocks of an MCP server are passed on as they come. They have no fence, and are data all the same.',
  ]
}

/** For a tool's entry on the tools page. */
export function upstreamNote(tool: ToolModel, { rules }: Model): Block {
  const upstream = tool.upstream === undefined ? undefined : rules.upstreams[tool.upstream]
  if (!upstream) return undefined
  const notes = [
    `**Passed on to:** ${code(tool.upstream ?? '')}, whose reply may be up to ${sizeInWords(upstream.maxReplyBytes)}.`,
    tool.kind === 'acting' && 'The call is not retried, and cannot be rolled back.',
    !tellsWhoCalls(tool.name, rules) && 'That service is not told which account calls.',
  ]
  return notes.filter(Boolean).join(' ')
}

/** What a tool without an output schema gives. */
export function blocksInWords(tool: ToolModel, { rules }: Model): string {
  return givesFencedText(tool, rules)
    ? 'The reply as one block, without `structuredContent`. A text is **untrusted.**'
    : 'Text or other content blocks, without `structuredContent`.'
}
