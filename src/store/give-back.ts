import type { Database } from './database.js'
import { release } from './functions.js'
import { toMicroseconds } from './identify.js'
import type { Bucket } from './manifest.js'

/** The buckets from which admission took one for a call, and when, in the database's microseconds. */
export interface Taken {
  buckets: Bucket[]
  moment: number
}

export async function giveBack({ sql, guard }: Database, { buckets, moment }: Taken): Promise<void> {
  await guard(sql`
    select ${release(sql)}.give_back(
      ${buckets.map(({ owner }) => owner)}::text[], ${buckets.map(({ id }) => id)}::text[],
      ${buckets.map(({ windowMs }) => toMicroseconds(windowMs))}::bigint[], ${buckets.map(({ period }) => period)}::text[],
      ${buckets.map(({ flow }) => flow?.rate ?? null)}::bigint[], ${moment}
    )`)
}
