// Array parameters for the shared round trips. The driver quotes and escapes every item, which these do not need.

export function numberArray(numbers: (number | 'null')[]): string {
  return `{${numbers.join()}}`
}

/** Of hashes in hex. Cast it to text first, or the driver takes it for the bytes of one value. */
export function hashArray(hashes: string[]): string {
  return `{\\\\x${hashes.join(',\\\\x')}}`
}
