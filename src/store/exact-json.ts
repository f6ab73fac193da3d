/** Every integer with fewer digits fits a number exactly. */
const FEWEST_AT_RISK = 16
/** An escape, a quote or a number. Matching a whole string instead would need a stack as deep as it has escapes. */
const TOKENS = /\\.|"|-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?/g
const LONG_INTEGER = /^-?(\d{16,})(?:\.0+)?$/

function isDigitAt(text: string, index: number): boolean {
  const code = text.charCodeAt(index)
  return code >= 48 && code <= 57
}

/** Any run that is long enough covers one of every sixteen characters, so most are never read. */
function hasLongDigitRun(text: string): boolean {
  for (let probe = FEWEST_AT_RISK - 1; probe < text.length; probe += FEWEST_AT_RISK) {
    if (!isDigitAt(text, probe)) continue
    let [start, end] = [probe, probe + 1]
    while (isDigitAt(text, start - 1)) start--
    while (isDigitAt(text, end)) end++
    if (end - start >= FEWEST_AT_RISK) return true
  }
  return false
}

/** Whether the number would print as another integer. 1e18 written out in full does not. */
function losesDigits(literal: string): boolean {
  const digits = LONG_INTEGER.exec(literal)?.[1]
  if (digits === undefined) return false
  const kept = Number(digits)
    .toExponential()
    .replace(/\.|e.*/g, '')
  return kept.padEnd(digits.length, '0') !== digits
}

/**
 * JSON.parse, but an integer that would be rounded is read as the JSON that `instead` gives for it. Node 20 does not
 * show a reviver the source text, so the text is rewritten.
 */
export function parseWithoutRounding(text: string, instead: (literal: string) => string): unknown {
  // This comes first, so that only valid JSON is rewritten.
  const value: unknown = JSON.parse(text)
  if (!hasLongDigitRun(text)) return value
  let isInString = false
  const exact = text.replace(TOKENS, (token) => {
    if (token === '"') isInString = !isInString
    return !isInString && losesDigits(token) ? instead(token) : token
  })
  return exact === text ? value : JSON.parse(exact)
}

/** Such an integer comes back as a string, as one from a `bigint` column does. */
export function parseJsonColumn(text: string): unknown {
  return parseWithoutRounding(text, (literal) => `"${literal}"`)
}

/** Such an integer is read as Infinity, which no check of arguments lets through. */
export function parseCallersJson(text: string): unknown {
  return parseWithoutRounding(text, () => '1e999')
}
