import { createHash } from 'node:crypto'
import type { Definition, ListedTool } from '../../definition/definition.js'
import { withImplied } from '../../definition/scopes.js'
import type { Method } from '../protocol/method.js'
import { Refusal } from '../refusal.js'
import { CACHE_HINTS } from './lists.js'

const CURSOR = /^([1-9]\d{0,8})\.([\w-]+)$/
const MARK_LENGTH = 16

/** Of the names and their order, which are all that a position depends on. So every instance has the same. */
const markOf = (tools: readonly ListedTool[]): string =>
  createHash('sha256')
    .update(tools.map(({ name }) => name).join(' '))
    .digest('base64url')
    .slice(0, MARK_LENGTH)

/** Undefined for a cursor that is not of this very list, since going on from it could skip or repeat a tool. */
function positionOf(cursor: unknown, tools: readonly ListedTool[]): number | undefined {
  if (cursor == null) return 0
  const [, position, mark] = (typeof cursor === 'string' && CURSOR.exec(cursor)) || []
  return Number(position) < tools.length && mark === markOf(tools) ? Number(position) : undefined
}

function allowedBy(scopes: readonly string[], definition: Definition): ListedTool[] {
  const held = new Set(withImplied(definition, scopes))
  return definition.listing.filter(({ name }) => definition.tools[name]?.scopes.every((scope) => held.has(scope)))
}

/** With `show: all`, an OAuth client sees what it could step up to. */
export function toolsList(definition: Definition): Method {
  const { pageSize, show } = definition.toolList
  const hints = show === 'all' ? CACHE_HINTS : { ...CACHE_HINTS, cacheScope: 'private' }
  return {
    era: 'both',
    errandOf: null,
    answer({ cursor }, isModern, { scopes }) {
      const tools = show === 'all' ? definition.listing : allowedBy(scopes, definition)
      const start = positionOf(cursor, tools)
      if (start === undefined) return new Refusal('invalid_params')
      const end = start + pageSize
      return {
        tools: tools.slice(start, end),
        ...(end < tools.length && { nextCursor: `${end}.${markOf(tools)}` }),
        ...(isModern && hints),
      }
    },
  }
}
