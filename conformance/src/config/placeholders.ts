import { isObject } from '../json.js'
import { millisecondsOf } from './units.js'

const INSIDE = String.raw`([A-Za-z]\w*)(?: *([+-]) *(\d+)([smhd])?)?`
const PLACEHOLDER = new RegExp(String.raw`\{(\{${INSIDE}\})\}|\{${INSIDE}\}`, 'g')
const ALONE = new RegExp(String.raw`^\{${INSIDE}\}$`)
const BUILT_IN = ['now', 'unique']

/** What a scenario has kept so far, with `unique`. */
export type Kept = Map<string, unknown>

/** The names that a text needs a step to have kept. */
export function placeholdersIn(text: string): string[] {
  const names = [...text.matchAll(PLACEHOLDER)].map((match) => match[6])
  return names.filter((name): name is string => name !== undefined && !BUILT_IN.includes(name))
}

function valueOfPlaceholder([name = '', sign = '+', amount, unit = 's']: (string | undefined)[], kept: Kept): unknown {
  const direction = sign === '-' ? -1 : 1
  if (name === 'now') return new Date(Date.now() + direction * millisecondsOf(`${amount ?? 0}${unit}`)).toISOString()
  const value = kept.get(name)
  if (amount === undefined) return value
  return typeof value === 'number' ? value + direction * Number(amount) : Number.NaN
}

/** One pass, so a kept value that looks like a placeholder stays text. With `asDates`, a lone `{now}` is a Date. */
export function filled<T>(value: T, kept: Kept, asDates = false): T {
  if (Array.isArray(value)) return value.map((item) => filled(item, kept, asDates)) as T
  if (isObject(value)) {
    return Object.fromEntries(Object.entries(value).map(([key, child]) => [key, filled(child, kept, asDates)])) as T
  }
  if (typeof value !== 'string') return value
  const alone = ALONE.exec(value)
  const lone = alone && valueOfPlaceholder(alone.slice(1), kept)
  if (alone) return (asDates && alone[1] === 'now' ? new Date(String(lone)) : lone) as T
  return value.replace(PLACEHOLDER, (_, escaped: string | undefined, ...groups: (string | undefined)[]) => {
    return escaped ?? asText(valueOfPlaceholder(groups.slice(4, 8), kept))
  }) as T
}

export function asText(value: unknown): string {
  return typeof value === 'string' ? value : JSON.stringify(value)
}
