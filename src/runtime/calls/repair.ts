import type { SchemaProblem } from '../definition.js'
import { isDeeperThan, isObject, type JsonObject, parseCallersJson, parsePointer, placesAt } from '../json.js'

/** One of these failing shows that a string is welcome at that place, only not this one. */
const STRING_KEYWORDS = new Set(['minLength', 'maxLength', 'pattern', 'format'])

/** A number that prints differently, but for zeros after the point, may have lost digits. */
function printsAs(value: number, text: string): boolean {
  const printed = String(value)
  return text.startsWith(printed) && /^\.?0*$/.test(text.slice(printed.length))
}

function meantValue(text: string, types: unknown[], maxDepth: number): unknown {
  let value: unknown
  try {
    value = parseCallersJson(text)
  } catch {
    return undefined
  }
  if (typeof value === 'number') {
    const fits = types.includes('number') || (types.includes('integer') && Number.isInteger(value))
    return fits && printsAs(value, text) ? value : undefined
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
