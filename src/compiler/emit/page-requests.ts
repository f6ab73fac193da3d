import { MODERN_REVISION, REVISIONS } from '../../definition/revisions.js'
import { blocks, table } from '../markdown.js'
import type { Model } from '../model.js'
import { durationInWords, sizeInWords } from '../units.js'
import { counted, listOf } from '../words.js'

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
