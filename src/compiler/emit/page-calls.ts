import { type Block, blocks, bullets } from '../markdown.js'
import type { Model } from '../model.js'
import { durationInWords } from '../units.js'
import { counted } from '../words.js'
import { REPLAY_OWNER } from './page-advice.js'
import { toolsInWords } from './page-upstreams.js'

export function toolListSection({ rules, tools }: Model): Block {
  const { pageSize, show } = rules.toolList
  if (tools.length <= pageSize && show === 'all') return undefined
  return blocks(
    '## The tool list',
    bullets(
      tools.length > pageSize &&
        `\`tools/list\` gives at most ${counted(pageSize, 'tool')} at a time. While a result has \`nextCursor\`, send that as \`cursor\` ` +
          'for the next page. Once the list has changed, an older cursor gets `invalid_params`: start again without one.',
      show === 'allowed' &&
        "The list has only the tools that the caller's scopes allow, so do not share it between keys.",
    ),
  )
}

/** Of free tools. Those of paid ones are under Credits. */
export function replaysSection({ rules: { tools } }: Model): Block {
  const names = Object.keys(tools).filter((name) => tools[name]?.replayMs)
  const replayMs = tools[names[0] ?? '']?.replayMs
  if (!replayMs) return undefined
  return blocks(
    '## Sending a call again',
    `With ${toolsInWords(names)}, send an \`idempotencyKey\`, and the same one when you retry.`,
    bullets(
      `For ${durationInWords(replayMs)}, the same key and arguments return the first result, and do nothing again. ` +
        'Other arguments get `idempotency_conflict`.',
      'After a refusal, the same key runs the call anew.',
      names.some((name) => tools[name]?.upstream) &&
        'That does not hold where a service behind this one has acted, or may still be acting: then the same key gets the same refusal.',
      REPLAY_OWNER,
    ),
  )
}
