import { GIVEN_NAMES, mapStrings, type Placeholder, piecesOf, solePlaceholder } from '../../../definition/scenarios.js'
import { suggest } from '../../../definition/suggest.js'
import type { Path, Report } from '../../diagnostics.js'
import { isObject } from '../../json.js'
import { listOf } from '../../words.js'
import { ANYTHING, mayBe, type Shape, typesIn } from './pointers.js'

/** What the steps so far keep, by name. */
export type Kept = Map<string, Shape>

const TEXT: Shape = [{ type: 'string' }]
/** As in `${id}`, `{ id }` or `{note-id}`. Such a step may pass whatever the server does. */
const NEARLY_A_PLACEHOLDER = /^\$?\{ *[A-Za-z][\w.+\- ]*\}$/
const TYPE_WORDS: Record<string, string> = {
  string: 'text',
  number: 'a number',
  boolean: 'true or false',
  object: 'a map',
  array: 'a list',
  null: 'null',
}

export function typesInWords(shape: Shape): string {
  const words = typesIn(shape)?.map((type) => TYPE_WORDS[type] ?? type)
  return listOf(words ?? ['anything'], 'or')
}

export const hasPlaceholder = (text: string): boolean => piecesOf(text).some((piece) => typeof piece !== 'string')

/** A text without placeholders, as it is sent. */
export const unescaped = (text: string): string => piecesOf(text).join('')

export function checkPlaceholders(value: unknown, kept: Kept, path: Path, report: Report): void {
  mapStrings(value, (text, below) => {
    if (NEARLY_A_PLACEHOLDER.test(text) && !solePlaceholder(text)) {
      const advice = 'A placeholder is written "{name}", "{name + 1}" or "{now + 3s}".'
      report.warn('near-placeholder', [...path, ...below], `is sent or compared as text, with its signs. ${advice}`)
    }
    for (const piece of piecesOf(text)) {
      const problem = typeof piece === 'object' && problemOf(piece, kept)
      if (problem) report.add('placeholder', [...path, ...below], `uses ${piece.written}, ${problem}`)
    }
  })
}

function problemOf({ written, name, amount, unit }: Placeholder, kept: Kept): string | undefined {
  const shape = name === 'unique' ? TEXT : kept.get(name)
  if (name === 'now') return amount !== undefined && !unit ? 'which needs a unit: s, m, h or d.' : undefined
  if (!shape) {
    const fix = suggest(name, [...kept.keys(), ...GIVEN_NAMES]) ?? `For the text itself, write {${written}}.`
    return `and no step before it keeps ${name}. ${fix}`
  }
  if (unit) return 'and only now takes a unit of time.'
  if (amount !== undefined && !mayBe(shape, 'number')) return `and ${name} is ${typesInWords(shape)}, not a number.`
  return undefined
}

/** Reports a text with placeholders whose value cannot be of a type that its place takes. */
export function checkPlaceholderType(text: string, wanted: Shape, kept: Kept, path: Path, report: Report): void {
  const sole = solePlaceholder(text)
  const given = sole && !GIVEN_NAMES.includes(sole.name) ? (kept.get(sole.name) ?? ANYTHING) : TEXT
  if (typesIn(given)?.some((type) => mayBe(wanted, type)) ?? true) return
  report.add('scenario', path, `is ${typesInWords(given)}, and the schema there takes ${typesInWords(wanted)}.`)
}

/** YAML reads a bare {id} as a map with one empty entry. */
export function quotingAdvice(value: unknown): string {
  const [entry, ...rest] = isObject(value) ? Object.entries(value) : []
  const written = entry?.[1] === null && rest.length === 0 && `{${entry[0]}}`
  return written && solePlaceholder(written) ? ` Put a placeholder in quotes: "${written}".` : ''
}
