import { type Document, isAlias, isNode, isPair, type Scalar, visit } from 'yaml'
import type { Path } from './diagnostics.js'
import { descend } from './nodes.js'

/** A YAML comment that stands where an unquoted value could have gone on, or begun. */
export interface Comment {
  offset: number
  /** From the `#` to the end of its line. */
  text: string
  /** Whether it is set apart from the value by more than one space. */
  isSpacedOut: boolean
  /** Whether it comes before the value's first word. */
  leads: boolean
}

export interface Commented {
  path: Path
  value: unknown
  comment: Comment
}

export function commentedValues(text: string, document: Document, data: unknown): Commented[] {
  const byNode = new Map<unknown, Comment[]>()
  const values = new Set<unknown>()
  visit(document, {
    Scalar(role, node, ancestors) {
      const parent = ancestors.at(-1)
      const comments = role === 'key' ? [] : commentsAround(text, isPair(parent) ? parent.key : node, node)
      if (comments.length === 0) return
      byNode.set(node, comments)
      values.add(node.value)
    },
  })
  // Following a path through aliases is slow, so only likely ones are followed.
  const likely = leavesOf(data, []).filter(({ value }) => values.has(value))
  return likely.flatMap(({ path, value }) => {
    const node = descend(document, path).value
    const comments = byNode.get(isAlias(node) ? node.resolve(document) : node) ?? []
    return comments.map((comment) => ({ path, value, comment }))
  })
}

function leavesOf(value: unknown, path: Path): { path: Path; value: unknown }[] {
  if (typeof value !== 'object' || value === null) return [{ path, value }]
  const entries = Array.isArray(value) ? [...value.entries()] : Object.entries(value)
  return entries.flatMap(([key, child]) => leavesOf(child, [...path, key]))
}

const columnOf = (text: string, offset: number): number => offset - text.lastIndexOf('\n', offset - 1) - 1

/** The comments that touch a plain scalar. `key` is its key in a map, or the scalar itself in a list. */
function commentsAround(text: string, key: unknown, value: Scalar): Comment[] {
  if (value.type !== 'PLAIN' || !isNode(key)) return []
  const [keyStart = 0, keyEnd = 0] = key.range ?? []
  const [start = 0] = value.range ?? []
  const before = text.slice(keyEnd, Math.max(start, keyEnd)).matchAll(/(?<=\s)#.*/g)
  const leading = [...before].map((found) => ({
    offset: keyEnd + found.index,
    text: found[0].trimEnd(),
    isSpacedOut: false,
    leads: true,
  }))
  const leastIndent = columnOf(text, keyStart) + (key === value ? 0 : 1)
  return [...leading, ...commentAfter(text, value, leastIndent)]
}

function commentAfter(text: string, { range, source }: Scalar, leastIndent: number): Comment[] {
  const following = /(\s*)(#.*)/y
  following.lastIndex = range?.[1] ?? 0
  const [, gap = '', comment] = following.exec(text) ?? []
  if (comment === undefined) return []
  const offset = following.lastIndex - comment.length
  const hasOwnLine = gap.includes('\n')
  // Only a line that is indented past the key could have continued the value.
  if (hasOwnLine && columnOf(text, offset) < leastIndent) return []
  return [{ offset, text: comment.trimEnd(), isSpacedOut: !hasOwnLine && gap.length > 1, leads: source === '' }]
}
