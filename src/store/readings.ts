import type { Database } from './database.js'
import { release } from './functions.js'
import { toMicroseconds } from './identify.js'
import type { Bucket } from './manifest.js'

/** A bucket whose use is wanted, and the most that it holds. */
export interface Gauge {
  bucket: Bucket
  capacity: number
}

export interface Reading {
  used: number
  /** Until there is more room, or for a span with set ends until it ends. Null where nothing will come back by itself. */
  freesInMs: number | null
}

/** As the SQL function `readings` gives one. */
export type RawReading = [used: number, wait: number | null]

export const rawGauge = ({ bucket, capacity }: Gauge): unknown[] => [
  bucket.id,
  toMicroseconds(bucket.windowMs),
  bucket.period,
  bucket.flow?.rate,
  capacity,
]

export const readingOf = ([used, wait]: RawReading): Reading => ({
  used,
  freesInMs: wait === null ? null : wait / 1000,
})

/** One for each gauge, in their order, with `freesAt` by the database's clock. Nothing is charged. */
export async function takeReadings(
  { sql, guard }: Database,
  gauges: Gauge[],
): Promise<(Reading & { freesAt: Date | null })[]> {
  const asked = JSON.stringify(gauges.map(rawGauge))
  const [{ readings, moment }] = await guard(sql<[{ readings: RawReading[]; moment: number }]>`
    select ${release(sql)}.readings(${asked}::text::json, moment), moment::float8 from lintel.clock() moment`)
  return readings.map(([used, wait]) => ({
    ...readingOf([used, wait]),
    freesAt: wait === null ? null : new Date(Math.ceil((moment + wait) / 1000)),
  }))
}
