import { suggest } from '../../definition/suggest.js'
import type { Report } from '../diagnostics.js'
import { isEmpty, isObject, type JsonObject } from '../json.js'

/**
 * An acting tool without scopes runs for a read-only key, so its author has to say that this is meant. It looks at the
 * spec as written, since the defaults make a forgotten list look like an empty one.
 */
export function checkScopesStated({ scopes, tools }: JsonObject, report: Report): void {
  if (!isObject(scopes) || isEmpty(scopes) || !isObject(tools)) return
  for (const [name, tool] of Object.entries(tools)) {
    if (!isObject(tool) || tool.kind !== 'acting') continue
    // A misspelling of the key is reported as that.
    if (Object.keys(tool).some((key) => !key.startsWith('x-') && suggest(key, ['scopes']))) continue
    const fix = `Add scopes, from ${Object.keys(scopes).join(', ')}, or write scopes: [] if that is meant.`
    report.add('missing-key', ['tools', name], `acts and names no scopes, so even a read-only key could run it. ${fix}`)
  }
}
