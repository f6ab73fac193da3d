import type { Duration, Size } from './spec.js'
import { counted } from './words.js'

export const SECOND = 1000
const DAY = 86_400_000

const TIME_UNITS = { hour: 3_600_000, minute: 60_000, second: SECOND, millisecond: 1 }
const SIZE_UNITS = { GiB: 2 ** 30, MiB: 2 ** 20, KiB: 2 ** 10 }

/** The language's schema has already held the text to a number and a known unit. */
export function milliseconds(duration: Duration): number {
  const initial = duration.replace(/^[\d. ]+/, '').charAt(0)
  const byInitial = Object.entries({ day: DAY, ...TIME_UNITS }).find(([unit]) => unit.startsWith(initial))
  return Math.round(Number.parseFloat(duration) * (duration.endsWith('ms') ? 1 : (byInitial?.[1] ?? 1)))
}

export function bytes(size: Size): number {
  if (typeof size === 'number') return size
  const unit = Object.entries(SIZE_UNITS).find(([name]) => size.endsWith(name))
  return Math.round(Number.parseFloat(size) * (unit?.[1] ?? 1))
}

/** In the largest unit that is exact: "1 minute", "90 seconds". */
export function durationInWords(ms: number): string {
  const [unit, length] = Object.entries(TIME_UNITS).find(([, each]) => ms % each === 0) ?? ['millisecond', 1]
  return counted(ms / length, unit)
}

/** As it follows "per" or "the last": "minute", "90 seconds". */
export const spanInWords = (ms: number): string => durationInWords(ms).replace(/^1 /, '')

/** As a contract writes it. */
export const inSeconds = (ms: number): Duration => `${ms / SECOND}s`

export function sizeInWords(size: number): string {
  const unit = Object.entries(SIZE_UNITS).find(([, each]) => size % each === 0)
  return unit ? `${size / unit[1]} ${unit[0]}` : counted(size, 'byte')
}
