/** About what V8 spends on an empty object and its place in an array. */
const BYTES_PER_VALUE = 64
const [COMMA, BRACE, BRACKET] = Buffer.from(',{[')

/** The memory that JSON takes once it is parsed, which can be forty times its length. */
export function weightOfJson(json: Uint8Array): number {
  let values = 0
  for (let index = 0; index < json.length; index++) {
    const byte = json[index]
    if (byte === COMMA || byte === BRACE || byte === BRACKET) values++
  }
  return json.length + values * BYTES_PER_VALUE
}
