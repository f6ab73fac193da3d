import { readFileSync } from 'node:fs'
import { parse } from 'yaml'
import type { BuiltInCode } from '../definition/codes.js'
import { filterEntries, isEmpty, mapValues } from './json.js'
import type { Schema } from './json-schema.js'
import type { Spec } from './spec.js'

export interface BuiltIn {
  status: number
  httpStatus?: number
  rpc?: number
  /** The section without which a spec does not have this code. */
  feature?: 'upstreams'
  sentence: string
  when?: string
  placeholders?: string[]
}

const read = (file: string): string => readFileSync(new URL(`../../spec/${file}`, import.meta.url), 'utf8')

/** The spec language. Every default lives in it. */
export const LANGUAGE: Schema & { $defs: Record<string, Schema> } = JSON.parse(read('lintel.schema.json'))
export const BUILT_INS: Record<BuiltInCode, BuiltIn> & Record<string, BuiltIn> = parse(read('sentences.yaml'))
export const PHRASES: Record<string, string> = parse(read('phrases.yaml'))

export const builtInsOf = (spec: Spec): Record<string, BuiltIn> =>
  filterEntries(BUILT_INS, ({ feature }) => feature === undefined || !isEmpty(spec[feature]))

/** The defaults of one of the language's `$defs`. */
export function defaultsOf<Section>(section: string): Section {
  const fields = (LANGUAGE.$defs[section]?.properties ?? {}) as Record<string, Schema>
  return filterEntries(
    mapValues(fields, (field) => field.default),
    (value) => value !== undefined,
  ) as Section
}
