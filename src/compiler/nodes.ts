import { type Document, isAlias, isMap, isNode, isScalar, isSeq } from 'yaml'
import type { Path } from './diagnostics.js'

export const offsetOf = (node: unknown): number | undefined => (isNode(node) ? node.range?.[0] : undefined)
export const keyText = (key: unknown): string => (isScalar(key) ? String(key.source ?? key.value) : '')

/** The entry at as much of the path as the document has, through aliases and `<<`. A list's item is its own key. */
export function descend(document: Document, path: Path): { key: unknown; value: unknown; depth: number } {
  const follow = (node: unknown): unknown => (isAlias(node) ? node.resolve(document) : node)
  const child = (parent: unknown, step: string | number): { key: unknown; value: unknown } | undefined => {
    const node = follow(parent)
    if (isSeq(node)) return { key: node.items[Number(step)], value: node.items[Number(step)] }
    if (!isMap(node)) return undefined
    const merged = node.items
      .filter(({ key }) => keyText(key) === '<<')
      .flatMap(({ value }) => (isSeq(value) ? value.items : [value]))
    const direct = node.items.findLast(({ key }) => keyText(key) === String(step))
    return direct ?? merged.map((one) => child(one, step)).find(Boolean)
  }

  let reached = { key: undefined as unknown, value: document.contents as unknown }
  let depth = 0
  for (const step of path) {
    const next = child(reached.value, step)
    if (!next?.key) break
    reached = next
    depth++
  }
  return { ...reached, depth }
}
