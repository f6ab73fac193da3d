// The format of scenarios, which the compiler checks and lintel/testing runs. A server never loads this file.
import { isObject, type JsonObject } from './json.js'

export type Scenarios = Record<string, Step[]>
export type Step = CallStep | Pause
export type Role = 'other' | 'colleague' | 'newcomer' | 'scoped' | 'dailyCapped' | 'noCredits' | 'trialEnded'

export interface Pause {
  note?: string
  wait: string
}

export interface CallStep {
  note?: string
  call: string
  as?: Role
  with?: JsonObject
  keep?: Record<string, string>
  expect?: JsonObject
  lacks?: JsonObject
  absent?: string[]
  upload?: Upload | Upload[]
  fetch?: Record<string, string>
  refused?: string
  says?: Record<string, string | number | boolean>
}

export interface Upload {
  at: string
  type: string
  base64?: string
  text?: string
  refused?: string
}

/** `{name}`, `{name + 2}` or `{now - 1h}`. */
export interface Placeholder {
  written: string
  name: string
  /** What is added, with its sign. */
  amount?: number
  unit?: 's' | 'm' | 'h' | 'd'
}

/** The placeholders that no step has to keep. */
export const GIVEN_NAMES = ['unique', 'now']

const INSIDE = String.raw`([A-Za-z]\w*)(?: *([+-]) *(\d+)([smhd])?)?`
const ESCAPED_OR_PLACEHOLDER = new RegExp(String.raw`\{\{${INSIDE}\}\}|\{${INSIDE}\}`, 'g')

export const isCall = (step: Step): step is CallStep => !('wait' in step)
export const uploadsOf = ({ upload }: CallStep): Upload[] => [upload ?? []].flat()

/** A string as its literal texts and its placeholders, in order. */
export function piecesOf(text: string): (string | Placeholder)[] {
  const pieces: (string | Placeholder)[] = []
  let end = 0
  for (const match of text.matchAll(ESCAPED_OR_PLACEHOLDER)) {
    const [written] = match
    const [name, sign, digits, unit] = match.slice(5)
    const amount = sign ? Number(sign + digits) : undefined
    pieces.push(text.slice(end, match.index))
    pieces.push(name ? { written, name, amount, unit: unit as Placeholder['unit'] } : written.slice(1, -1))
    end = match.index + written.length
  }
  return [...pieces, text.slice(end)].filter((piece) => piece !== '')
}

/** The placeholder that is all of a string, and so keeps its value's type. */
export function solePlaceholder(text: string): Placeholder | undefined {
  const [first, ...rest] = piecesOf(text)
  return typeof first === 'object' && rest.length === 0 ? first : undefined
}

/** A copy with each string changed, at any depth. Keys stay as they are. */
export function mapStrings(
  value: unknown,
  change: (text: string, path: (string | number)[]) => unknown,
  path: (string | number)[] = [],
): unknown {
  if (typeof value === 'string') return change(value, path)
  if (Array.isArray(value)) return value.map((item, index) => mapStrings(item, change, [...path, index]))
  if (!isObject(value)) return value
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapStrings(item, change, [...path, key])]))
}
