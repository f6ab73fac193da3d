import { createHash } from 'node:crypto'
import { existsSync } from 'node:fs'
import { SpecError } from './diagnostics.js'
import { type JsonObject, mapValues } from './json.js'
import type { Schema } from './json-schema.js'
import { BUILT_INS, defaultsOf, LANGUAGE, PHRASES } from './language.js'
import { loadSpec } from './load.js'

/** Equals `definition.specHash` while the generated output is fresh. Throws `SpecError` if the files cannot be merged. */
export function specHash(specDir: string): string {
  const { data, problems } = loadSpec(specDir)
  if (problems.length > 0) throw new SpecError(problems)
  return hashOf(data)
}

/** A deployment may leave the spec behind, and its output is then taken as it is. */
export function isStale(specDir: string, generated: { specHash: string }): boolean {
  return existsSync(specDir) && specHash(specDir) !== generated.specHash
}

/** Lintel's own defaults count too: an upgrade that changes one makes the output stale. */
export function hashOf(merged: JsonObject): string {
  const sections = Object.entries(merged).sort(([a], [b]) => (a < b ? -1 : 1))
  const defaults = [
    mapValues(LANGUAGE.properties ?? {}, (field) => (field as Schema).default),
    Object.keys(LANGUAGE.$defs).flatMap((section) => Object.entries(defaultsOf<object>(section))),
    mapValues(BUILT_INS, ({ sentence, status, httpStatus, rpc }) => [sentence, status, httpStatus, rpc]),
    PHRASES,
  ]
  return createHash('sha256')
    .update(JSON.stringify([sections, defaults]))
    .digest('hex')
}
