import type { PostgresType } from 'postgres'
import { PreciseDate } from './precise-date.js'

// The driver's own conversions stop at milliseconds. These read and write in UTC, so no zone changes a value.

/** The last time that a Date can hold, which lets infinity compare as it should. */
const LAST_TIME = 8.64e15
/** Before standard time, a zone's offset has seconds. */
const POSTGRES_TIME =
  /^(\d{4,})-(\d\d)-(\d\d)(?: (\d\d):(\d\d):(\d\d)(?:\.(\d+))?)?(?:([+-])(\d\d)(?::(\d\d))?(?::(\d\d))?)?( BC)?$/
const ISO_WITH_OFFSET = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(:\d\d(?:\.\d+)?)?([+-]\d\d):?(\d\d)?$/i
/** ISO has a year 0 and signed years, where Postgres counts from 1 and says BC. */
const ODD_ISO_YEAR = /^(0000|[+-]\d{6})(-\d\d-\d\d.*)$/

function parseTime(text: string): Date {
  if (text === 'infinity') return PreciseDate.of(LAST_TIME, text)
  if (text === '-infinity') return PreciseDate.of(-LAST_TIME, text)
  const parts = POSTGRES_TIME.exec(text)
  if (!parts) throw new Error("A time from the database is not in the ISO style. Leave DateStyle at 'ISO'.")
  const part = (index: number): number => Number(parts[index] ?? 0)
  const fraction = (parts[7] ?? '').padEnd(6, '0')
  const offset = (parts[8] === '-' ? -1 : 1) * (part(9) * 3600 + part(10) * 60 + part(11))

  // Date.UTC would read a year below 100 as one after 1900.
  const date = new Date(0)
  date.setUTCFullYear(parts[12] ? 1 - part(1) : part(1), part(2) - 1, part(3))
  const time = date.setUTCHours(part(4), part(5), part(6) - offset, Number(fraction.slice(0, 3)))
  if (fraction.endsWith('000') || Number.isNaN(time)) return date
  return PreciseDate.of(time, `${date.toISOString().slice(0, -1)}${fraction.slice(3)}Z`)
}

/** Postgres ignores an offset for `timestamp`, and refuses one of 16 hours or more. The seconds stay as written. */
function inUtc(text: string): string {
  const [, day, time, seconds = '', hours, minutes = '00'] = ISO_WITH_OFFSET.exec(text) ?? []
  if (!day) return text
  const moment = new Date(`${day}T${time}${hours}:${minutes}`)
  // Date would read 30 February as a day in March, so that is left for Postgres to refuse.
  if (Number.isNaN(moment.getTime()) || !new Date(day).toISOString().startsWith(day)) return text
  return moment.toISOString().replace(':00.000Z', `${seconds}Z`)
}

function withPostgresYear(text: string): string {
  const [, digits, rest] = ODD_ISO_YEAR.exec(text) ?? []
  if (!digits) return text
  const year = Number(digits)
  return `${String(year > 0 ? year : 1 - year).padStart(4, '0')}${rest}${year > 0 ? '' : ' BC'}`
}

function textOf(value: unknown): string {
  if (value instanceof Date) return value.toISOString()
  return Number.isFinite(value) ? new Date(value as number).toISOString() : String(value)
}

export const TIME_TYPES: Record<string, PostgresType> = {
  day: { to: 1082, from: [1082], parse: parseTime, serialize: (value) => withPostgresYear(textOf(value)) },
  moment: {
    to: 1184,
    from: [1114, 1184],
    parse: parseTime,
    serialize: (value) => withPostgresYear(inUtc(textOf(value))),
  },
}
