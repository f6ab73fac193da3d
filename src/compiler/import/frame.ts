// What stands around the tools: the spec's head, the upstream and the scopes.
import { isEmpty, type JsonObject, own } from '../json.js'
import type { ImportedSource } from './source.js'
import { HTTP, LIMITS, SCOPES } from './starter.js'
import { entriesOf, type Target } from './target.js'

export function writeFrame(target: Target, { instructions }: ImportedSource): void {
  const { files, options, upstream, headers, identity, address } = target
  const home = files.isNew ? 'server.yaml' : `${upstream}.yaml`
  const head = { lintel: 1, name: options.service, ...(files.isNew && { version: '0.1.0', instructions }) }
  for (const [key, value] of Object.entries(head)) {
    if (value !== undefined && !(key in files.data)) files.add(home, [key], value)
  }

  const written = own(entriesOf(files.data, 'upstreams'), upstream)
  if (!written) {
    const place = { [identity.kind === 'mcp' ? 'mcp' : 'url']: address }
    files.add(home, ['upstreams', upstream], { ...place, ...(!isEmpty(headers) && { headers }), untrusted: true })
  } else if (!written.headers && !isEmpty(headers)) files.change(['upstreams', upstream, 'headers'], headers)
  else {
    for (const [name, value] of Object.entries(headers)) {
      if (own(written.headers as JsonObject, name) !== value)
        files.change(['upstreams', upstream, 'headers', name], value)
    }
  }
  if (!files.isNew) return
  for (const [name, scope] of Object.entries(SCOPES)) files.add(home, ['scopes', name], scope)
  for (const [key, value] of Object.entries(HTTP)) files.add(home, ['http', key], value)
  for (const [name, limit] of Object.entries(LIMITS)) files.add(home, ['limits', name], limit)
}

/** For a spec that was there before: the scopes that its new tools name. */
export function addMissingScopes({ files, upstream }: Target, merged: JsonObject): void {
  if (files.isNew) return
  const declared = entriesOf(files.data, 'scopes')
  const tools = Object.entries(entriesOf(merged, 'tools'))
  const named = new Set(tools.flatMap(([, tool]) => (tool.upstream === upstream ? tool.scopes : [])))
  if (named.has('write') && !own(declared, 'write')) named.add('read')
  const missing = Object.entries(SCOPES).filter(([name]) => named.has(name) && !own(declared, name))
  const home = files.fileOf(['upstreams', upstream]) ?? `${upstream}.yaml`
  for (const [name, scope] of missing) files.add(home, ['scopes', name], scope)
  if (missing.length === 0 || !isEmpty(declared)) return
  // Once a spec has scopes, an acting tool must say that it needs none.
  for (const [name, tool] of tools)
    if (tool.kind === 'acting' && !tool.scopes) files.change(['tools', name, 'scopes'], [])
}
