import type { Path, Report } from '../diagnostics.js'
import type { Schema } from '../json-schema.js'
import { mapSubschemas, partsOf } from '../schema/walk.js'
import type { Spec } from '../spec.js'
import type { ToolSchemas } from './schemas.js'

const LOSS = 'and with it the whole tool list'

/** Warns of names that MCP allows and a major client does not. They are listed as they are, since agents call by them. */
export function warnOfRejectedNames(spec: Spec, schemas: ReadonlyMap<string, ToolSchemas>, report: Report): void {
  for (const name of Object.keys(spec.tools)) {
    const path = ['tools', name]
    const better = name.replaceAll('.', '_').replace(/^(?=[\d-])/, '_')
    if (better !== name) {
      const objection = name.includes('.')
        ? 'has a dot in its name. Clients built on OpenAI or Anthropic reject that'
        : 'does not begin with a letter or _. Clients built on Gemini reject that'
      report.warn('rejected-name', path, `${objection}, ${LOSS}. Call it ${better}.`)
    }
    const input = schemas.get(name)?.input ?? {}
    warnOfFields(input, [...path, 'input'], report)
    for (const [part, schema] of Object.entries(partsOf(input)))
      warnOfFields(schema, [...path, 'input', '$defs', part], report)
  }
}

function warnOfFields(schema: Schema, path: Path, report: Report): void {
  for (const name of Object.keys(schema.properties ?? {}).filter((one) => !/^[\w.-]{1,64}$/.test(one))) {
    report.warn(
      'rejected-name',
      [...path, 'properties', name],
      `is a name that clients built on Anthropic may reject, ${LOSS}. Use up to 64 of the letters a to z, digits, _, . and -.`,
    )
  }
  mapSubschemas(schema, (child, _, steps) => {
    warnOfFields(child, [...path, ...steps], report)
    return child
  })
}
