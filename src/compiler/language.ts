import { readFileSync } from 'node:fs'
import { parse } from 'yaml'
import type { BuiltInCode } from '../definition/codes.js'
import { filterEntries, isEmpty, mapValues } from './json.js'
import type { Schema } from './json-schema.js'
import { limitGiving } from './limit-codes.js'
import type { Spec } from './spec.js'

const FEATURES = {
  upstreams: (spec: Spec): boolean => !isEmpty(spec.upstreams),
  // An operator may set any limit to 0, so a spec has this code unless it has taken the name for one of its own.
  noAccess: (spec: Spec): boolean =>
    !Object.hasOwn(spec.errors, 'not_in_plan') || limitGiving('not_in_plan', spec) !== undefined,
  running: (spec: Spec): boolean => limitGiving('too_many_running', spec) !== undefined,
  spending: (spec: Spec): boolean => limitGiving('spending_limit', spec) !== undefined,
}

export interface BuiltIn {
  status: number
  httpStatus?: number
  rpc?: number
  /** Without this, a spec does not have the code. */
  feature?: keyof typeof FEATURES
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
  filterEntries(BUILT_INS, ({ feature }) => feature === undefined || FEATURES[feature](spec))

/** The defaults of one of the language's `$defs`. */
export function defaultsOf<Section>(section: string): Section {
  const fields = (LANGUAGE.$defs[section]?.properties ?? {}) as Record<string, Schema>
  return filterEntries(
    mapValues(fields, (field) => field.default),
    (value) => value !== undefined,
  ) as Section
}
