const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/

interface List<Item> {
  /** Finds the row that a cursor names, if it is one of this list's. */
  find(id: string): Promise<unknown[]>
  /** The items that follow a row, or with null the first ones. */
  itemsAfter(id: string | null, count: number): Promise<Item[]>
  idOf(item: Item): string
}

/** A cursor is the id of the last item given, so what is posted between two pages neither repeats nor hides one. */
export async function readPage<Item>(
  { cursor, limit }: { cursor?: string; limit: number },
  refuse: (code: 'invalid_cursor') => Error,
  list: List<Item>,
): Promise<{ items: Item[]; nextCursor: string | undefined }> {
  // Some models fill every optional field, and send '' for the first page.
  const after = cursor || null
  if (after && !(UUID.test(after) && (await list.find(after)).length > 0)) throw refuse('invalid_cursor')

  const found = await list.itemsAfter(after, limit + 1)
  const items = found.slice(0, limit)
  const last = items.at(-1)
  return { items, nextCursor: last && found.length > limit ? list.idOf(last) : undefined }
}
