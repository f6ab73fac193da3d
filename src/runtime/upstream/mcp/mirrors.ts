import { isObject, type JsonObject } from '../../../definition/json.js'
import { HEADER_NAME } from '../../../definition/upstreams.js'

/** An argument that revision 2026-07-28 wants repeated in a header, for gateways that route by it. */
export interface Mirror {
  steps: string[]
  header: string
}

const PLAIN_VALUE = /^[!-~]([ -~]*[!-~])?$/
const DEEPEST = 32

/** What a header cannot hold as it is travels in Base64, and so does what looks like that. */
export function headerValue(text: string): string {
  const isPlain = PLAIN_VALUE.test(text) && !text.startsWith('=?base64?')
  return isPlain ? text : `=?base64?${Buffer.from(text).toString('base64')}?=`
}

/** The protocol allows `x-mcp-header` only where `properties` alone lead. */
export function mirrorsIn(schema: unknown, steps: string[] = []): Mirror[] {
  if (!isObject(schema) || steps.length > DEEPEST) return []
  const name = schema['x-mcp-header']
  if (typeof name === 'string' && HEADER_NAME.test(name)) return [{ steps, header: `mcp-param-${name.toLowerCase()}` }]
  const fields = isObject(schema.properties) ? Object.entries(schema.properties) : []
  return fields.flatMap(([field, inner]) => mirrorsIn(inner, [...steps, field]))
}

export function mirroredHeaders(mirrors: readonly Mirror[], input: JsonObject): Record<string, string> {
  const headers: Record<string, string> = {}
  for (const { steps, header } of mirrors) {
    const value = steps.reduce<unknown>((parent, step) => (isObject(parent) ? parent[step] : undefined), input)
    if (['string', 'number', 'boolean'].includes(typeof value)) headers[header] = headerValue(String(value))
  }
  return headers
}
