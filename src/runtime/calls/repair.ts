import type { SchemaProblem } from '../definition.js'
import { isDeeperThan, isObject, type JsonObject, parsePointer, placesAt } from '../json.js'

/** One of these failing shows that a string is welcome at that place, only not this one. */
const STRING_KEYWORDS = new Set(['minLength', 'maxLength', 'pattern', 'format'])

function meantValue(text: string, types: unknown[], maxDepth: number): unknown {
  let value: unknown
  try {
    value = JSON.parse(text)
  } catch {
    return undefined
  }
  if (typeof value === 'number') {
    const fits = types.includes('number') || (types.includes('integer') && Number.isInteger(value))
    // A number that prints differently may have lost digits.
    return fits && String(value) === text.replace(/(\.\d*?)0+$/, '$1').replace(/\.$/, '') ? value : undefined
  }
  const type = Array.isArray(value) ? 'array' : isObject(value) ? 'object' : typeof value === 'boolean' && 'boolean'
  return types.includes(type) && !isDeeperThan(value, maxDepth) ? value : undefined
}

/**
 * Some clients send "890" for a number, or an array as its JSON. Replaces such strings where the schema forbids a
 * string and nothing is lost. Returns whether it changed anything.
 */
export function repairArguments(input: JsonObject, problems: readonly SchemaProblem[], maxDepth: number): boolean {
  const wantStrings = new Set(
    problems.filter(({ keyword }) => STRING_KEYWORDS.has(keyword)).map((it) => it.instancePath),
  )
  let repaired = false
  for (const { keyword, instancePath, params } of problems) {
    if (keyword !== 'type' || wantStrings.has(instancePath)) continue
    const place = placesAt(input, parsePointer(instancePath)).find(({ pointer }) => pointer === instancePath)
    const text = place?.parent[place.key]
    const value = typeof text === 'string' ? meantValue(text, [params.type].flat(), maxDepth) : undefined
    if (!place || value === undefined) continue
    place.parent[place.key] = value
    repaired = true
  }
  return repaired
}
