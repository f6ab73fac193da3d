// `lintel import mcp`: the tools of a running MCP server become those of a spec.

import { suggest } from '../../../definition/suggest.js'
import { LintelError } from '../../../store/errors.js'
import type { JsonObject } from '../../json.js'
import { applyImport, type Outcome } from '../apply.js'
import { shortened } from '../schema/describe.js'
import { type ImportedSource, keyOf } from '../source.js'
import { openTarget, type Target } from '../target.js'
import { adviceOn, listingAddress, type McpImportOptions } from './address.js'
import { readListing } from './listing.js'
import { namesFor } from './names.js'
import { LONGEST_TEXT, obstacleIn, specOf } from './tool.js'

const METHOD = 'tools/call'

const nameOf = ({ name }: JsonObject): string => (typeof name === 'string' && /\S/.test(name) ? name : '')

/** What was asked for, by their name or ours, and what an earlier import brought. A check has the imports' selection. */
function wantedIn({ options, earlier }: Target, names: ReadonlyMap<string, string>): (name: string) => boolean {
  const given = options.selection?.only ?? []
  const before = earlier?.selection.only ?? []
  const known = [...names].flat()
  const unknown = given.find((name) => !known.includes(name) && !before.includes(name))
  if (unknown !== undefined) {
    const fix = suggest(unknown, known) ?? 'Import without --only to see them all.'
    throw new LintelError('setup', `--only names ${unknown}, which the server does not list. ${fix}`)
  }
  const only = new Set(options.check && given.length === 0 ? before : given)
  if (only.size === 0) return () => true
  return (name) =>
    only.has(name) || only.has(names.get(name) as string) || Object.hasOwn(earlier?.tools ?? {}, keyOf(name))
}

function toolsOf(listed: JsonObject[], target: Target): Pick<ImportedSource, 'tools' | 'skipped'> {
  const names = namesFor([...new Set(listed.map(nameOf).filter(Boolean))])
  const isWanted = wantedIn(target, names)
  const found: Pick<ImportedSource, 'tools' | 'skipped'> = { tools: [], skipped: [] }
  const seen = new Set<string>()
  for (const tool of listed.filter((one) => isWanted(nameOf(one)))) {
    const path = nameOf(tool)
    const [key, name] = [keyOf(path), names.get(path)]
    const reason = seen.has(key) ? 'An earlier tool has the same name.' : obstacleIn(tool)
    if (name === undefined || reason)
      found.skipped.push({ method: METHOD, path, reason: (name && reason) || 'It has no name.' })
    else found.tools.push({ method: METHOD, path, key, name, spec: specOf(tool, name) })
    seen.add(key)
  }
  return found
}

export async function importMcp(url: string, options: McpImportOptions): Promise<Outcome> {
  const address = listingAddress(url, options)
  const { title, instructions, tools } = await readListing(address)
  const target = openTarget(options, { kind: 'mcp', title, keys: tools.map((tool) => keyOf(nameOf(tool))) })
  const { href, password, search } = address.url
  return applyImport(target, {
    instructions: shortened(instructions, LONGEST_TEXT) || undefined,
    // It is printed, and these parts may hold a secret.
    address: password || search ? undefined : href,
    ...toolsOf(tools, target),
    schemas: {},
    resources: {},
    notes: [adviceOn(address) ?? []].flat(),
  })
}
