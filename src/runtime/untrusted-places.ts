import type { ToolRule } from '../definition/definition.js'
import { type JsonObject, type Place, parsePointer, placesAt } from '../definition/json.js'

/** Gives the places of an output that are marked `x-untrusted`. One may come twice. */
export type UntrustedPlaces = (output: JsonObject) => Place[]

/** Undefined for a tool whose output has none. */
export function untrustedPlacesOf({ untrusted, untrustedParts }: ToolRule): UntrustedPlaces | undefined {
  const parts = (untrustedParts ?? [{ strings: untrusted, below: [] }]).map(({ strings, below }) => ({
    strings: strings.map(parsePointer),
    below: below.map(({ pointer, part }) => ({ steps: parsePointer(pointer), part })),
  }))
  if (parts.every(({ strings }) => strings.length === 0)) return undefined

  return (output) => {
    const found: Place[][] = []
    // Alternatives can lead to one value by many ways, and their number doubles at each level.
    const visited = parts.map(() => new Set<unknown>())
    function visit(place: Place, index: number): void {
      const value = place.parent[place.key]
      const { strings = [], below = [] } = parts[index] ?? {}
      if (typeof value === 'object' && visited[index]?.has(value)) return
      visited[index]?.add(value)
      const at = (steps: string[]): Place[] => (steps.length > 0 ? placesAt(value, steps, place.pointer) : [place])
      found.push(...strings.map(at))
      for (const { steps, part } of below) for (const child of at(steps)) visit(child, part)
    }
    visit({ parent: { output }, key: 'output', pointer: '' }, 0)
    return found.flat()
  }
}
