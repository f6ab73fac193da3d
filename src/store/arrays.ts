// Array parameters for the shared round trips. The driver quotes and escapes every item, which these do not need.

/** Of numbers or single words, where the word `null` is SQL's. */
export function plainArray(items: (number | string)[]): string {
  return `{${items.join()}}`
}

/** Of hashes in hex. Cast it to text first, or the driver takes it for the bytes of one value. */
export function hashArray(hashes: string[]): string {
  return `{\\\\x${hashes.join(',\\\\x')}}`
}

/** Of any strings. One look at them all shows that none needs escaping, as most ids do not. */
export function textArray(items: string[]): string | string[] {
  if (items.length === 0) return '{}'
  return /["\\]/.test(items.join('')) ? items : `{"${items.join('","')}"}`
}
