import { isObject, type JsonObject } from '../../../definition/json.js'
import { UpstreamFailure } from '../answer.js'
import type { Asking, Channel } from './channel.js'
import { Rejection } from './rejection.js'

const MOST_PAGES = 1000
const MOST_TOOLS = 10_000

const misconfigured = (reason: string): UpstreamFailure => new UpstreamFailure({ kind: 'misconfigured', reason })

/** Every page of the server's list. */
export async function listTools(channel: Channel, asking: Asking): Promise<JsonObject[]> {
  const tools: JsonObject[] = []
  const cursors = new Set<string>()
  for (let cursor: string | undefined; ; ) {
    const page = await channel.request('tools/list', { cursor }, asking)
    if (page instanceof Rejection) throw page.failureOf('tools/list')
    if (!Array.isArray(page.tools)) throw misconfigured('Its answer to tools/list has no tools.')
    if (tools.length + page.tools.length > MOST_TOOLS) throw misconfigured(`It lists over ${MOST_TOOLS} tools.`)
    tools.push(...page.tools.filter(isObject))

    const { nextCursor } = page
    // An empty cursor counts only in the modern era. Legacy servers end their lists with it.
    if (typeof nextCursor !== 'string' || (nextCursor === '' && !channel.wire.isModern)) return tools
    if (cursors.has(nextCursor) || cursors.size + 1 === MOST_PAGES) throw misconfigured('Its list of tools has no end.')
    cursor = nextCursor
    cursors.add(cursor)
  }
}
