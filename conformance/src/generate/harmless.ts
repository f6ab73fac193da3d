import { wordsIn } from '../guess/names.js'
import { seemsToAddressOthers } from '../guess/reach.js'
import { type JsonObject, valueAt, withValue } from '../json.js'
import { boundsOf, type Slot, slotsOf, typeOf } from '../tools/schema.js'
import type { Tool } from '../tools/tool.js'
import { proseOf, withTexts } from './variations.js'

const LABELS = ['Automated conformance test, please ignore. ', 'Test: ']
export const SAYS_TEST = /conformance.test/i
const POSTED_NAMES = /^(status|msg|caption|post|tweet|reply|question|answer|review|bio|text|body|content|message)$/
const WAITING = /\b(sleep|wait|delay|pause|long running|slow)s?\b/
const LENGTHS_OF_TIME = /^(duration|timeout|interval|time|ms|millis|milliseconds|secs?|seconds|minutes)$/
/** As large as a number gets where a stranger's tool sets no bound: it may make or fetch that many. */
const MODEST = 100

/** Has each text of the input say that it is a test. */
export function labelled(tool: Tool, input: JsonObject): JsonObject {
  const isPosted = ({ path }: Slot): boolean =>
    seemsToAddressOthers(tool.name) && POSTED_NAMES.test(wordsIn(String(path.at(-1))).at(-1) ?? '')
  return withTexts(input, proseOf(tool, input, isPosted), ({ schema, value }) => {
    if (SAYS_TEST.test(value)) return value
    // A price may go by length.
    const room = tool.cost === undefined ? Math.max(schema.maxLength ?? Infinity, value.length) : value.length
    const label = LABELS.find(({ length }) => length + value.length <= room) ?? LABELS.at(-1)
    return `${label}${value}`.slice(0, room)
  })
}

type Shape = Pick<Tool, 'name' | 'input' | 'declared' | 'listed'>

const isNumeric = ({ schema }: Slot): boolean => /^(integer|number)$/.test(typeOf(schema) ?? '') && !schema.enum

function asksForTime(tool: Shape, { path }: Slot): boolean {
  const words = wordsIn(String(path.at(-1)))
  const toolWaits = WAITING.test(wordsIn(`${tool.name} ${tool.listed?.description}`).join(' '))
  const isTime = words.some((word) => LENGTHS_OF_TIME.test(word))
  return WAITING.test(words.join(' ')) || (isTime && (toolWaits || !tool.declared?.input))
}

/** The schema of an upstream's tool is as imported, and the work is done by a server that the contract does not speak for. */
const vouchesForNumbers = ({ declared }: Shape): boolean => Boolean(declared?.input) && declared?.upstream === undefined

/** The input with no number that asks the server for a long wait, nor for endless work that no contract allows for. */
export function gentle(tool: Shape, input: JsonObject): JsonObject {
  return slotsOf(input, tool.input)
    .filter(isNumeric)
    .reduce((whole, slot) => {
      const { path, schema, value } = slot
      const { min, max } = boundsOf(schema)
      // An example that gives an optional length of time does so because leaving it out would take long.
      const isInEffect = (value ?? schema.default ?? valueAt(tool.declared?.example, path)) !== undefined
      if (asksForTime(tool, slot) && isInEffect) {
        // A timeout of 0 often means none.
        const least = /timeout|interval/i.test(String(path.at(-1))) ? 1 : 0
        return withValue(whole, path, Math.max(min ?? least, least))
      }
      const isUnbounded = !vouchesForNumbers(tool) && (max ?? Infinity) >= 2 ** 31 - 1
      return isUnbounded && Number(value) > MODEST ? withValue(whole, path, Math.max(min ?? 0, MODEST)) : whole
    }, input)
}
