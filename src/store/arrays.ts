// Array parameters for the shared round trips. The driver quotes and escapes every item, which these do not need.

/** Of numbers or single words, where the word `null` is SQL's. */
export function plainArray(items: (number | string)[]): string {
  return `{${items.join()}}`
}

/** Of hashes in hex. Cast it to text first, or the driver takes it for the bytes of one value. */
export function hashArray(hashes: string[]): string {
  return `{\\\\x${hashes.join(',\\\\x')}}`
}
