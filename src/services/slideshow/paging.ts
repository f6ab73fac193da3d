import type { Context } from 'lintel'

const CURSOR = /^(\d{1,14})_([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})$/

/** A row's place in a list. Unlike an offset, it survives rows being added and deleted between pages. */
export interface Place {
  id: string
  created_at: Date
}

const BEFORE_ALL: Place = { id: '00000000-0000-0000-0000-000000000000', created_at: new Date('9999-01-01') }

function placeOf(cursor: string): Place | undefined {
  const [, time, id] = CURSOR.exec(cursor) ?? []
  return id ? { id, created_at: new Date(Number(time)) } : undefined
}

/** `query` gives up to `count` rows older than `after`, newest first. */
export async function readPage<Row extends Place>(
  { cursor, limit }: { cursor?: string; limit: number },
  { refuse }: Pick<Context<{ invalid_cursor: undefined }>, 'refuse'>,
  query: (after: Place, count: number) => Promise<Row[]>,
): Promise<{ rows: Row[]; nextCursor?: string }> {
  const after = cursor ? placeOf(cursor) : BEFORE_ALL
  if (!after) throw refuse('invalid_cursor')
  const found = await query(after, limit + 1)
  const last = found.length > limit ? found[limit - 1] : undefined
  return { rows: found.slice(0, limit), nextCursor: last && `${last.created_at.getTime()}_${last.id}` }
}
