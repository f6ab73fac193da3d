import { inputAtBounds } from '../../generate/edges.js'
import { gentle } from '../../generate/harmless.js'
import { isObject, type JsonObject } from '../../json.js'
import { defineChecks } from '../../run/check.js'
import type { Run } from '../../run/run.js'
import { demandSoundAnswer } from '../../run/soundness.js'
import type { Tool } from '../../tools/tool.js'
import { declared, demand, Failure, Skip } from '../../verdict.js'
import type { Reply } from '../../wire/http.js'
import { answerIn, isRecent, succeeded, wordsOf } from '../../wire/messages.js'
import { hasCode } from '../../wire/sentences.js'
import { assertMayVary, callVaried } from '../properties.js'
import { schemaDifferences } from './schema-differences.js'

const MOST_SHOWN = 5
const ENVELOPE_BYTES = 1024
const USUAL_BODY_BYTES = 100_000
const BOUND = /"((min|max)(Length|Items|imum)|exclusiveM(in|ax)imum|enum)":[\d[-]/
const INVALID_PARAMS = -32602
const SAYS_INVALID = /validation|invalid (arg|param|input)|too.(big|small|long|short|many)|must (be|not|have|contain)/i

export const sameSchemasCheck = defineChecks(
  {
    id: 'tools.same-schemas',
    rule: "The listed schemas have the contract's fields, types and bounds.",
    needs: 'input or output',
  },
  ({ tools }) => {
    const described = tools.filter((tool) => tool.listed && (tool.declared?.input ?? tool.declared?.output))
    return declared(described.length > 0 && described, 'the schemas of a tool')
  },
  async ({ contract, client }, { name, declared, listed }) => {
    // Other contracts may give the schema of a text, which is not for a listing.
    const mustListOutput = declared?.output && contract.jsonText && isRecent(client.revision)
    demand(!mustListOutput || listed?.outputSchema, 'an outputSchema in tools/list', undefined, 'none')
    for (const side of ['input', 'output'] as const) {
      const [promised, given] = [declared?.[side], listed?.[`${side}Schema`]]
      const differences = promised && isObject(given) ? schemaDifferences(promised, given) : []
      if (differences.length === 0) continue
      const more = differences.length > MOST_SHOWN ? `; and ${differences.length - MOST_SHOWN} more` : ''
      const received = `In tools/list, ${differences.slice(0, MOST_SHOWN).join('; ')}${more}`
      throw Object.assign(new Failure(`the contract's ${side} schema`, undefined, received), {
        at: ['tools', name, side],
      })
    }
  },
)

/** Without a code to go by, the words tell. */
function refusesInput({ contract }: Run, reply: Reply): boolean {
  if (succeeded(reply)) return false
  const soundsSo = answerIn(reply)?.error?.code === INVALID_PARAMS || SAYS_INVALID.test(wordsOf(reply))
  return hasCode(contract, reply, 'invalid_arguments') ?? soundsSo
}

function statesBounds({ declared }: Tool): boolean {
  const { maxCredits: _cap, idempotencyKey: _key, ...fields } = (declared?.input?.properties ?? {}) as JsonObject
  return BOUND.test(JSON.stringify({ ...declared?.input, properties: fields }))
}

/** The shortest text has no room to say that it is a test. */
const endsFor = (tool: Tool): ('max' | 'min')[] => (tool.isPublic ? ['max'] : ['max', 'min'])

export const boundsCheck = defineChecks(
  {
    id: 'tools.bounds',
    rule: "Input at the bounds of the contract's schema is not refused as invalid.",
    needs: 'input and example',
    isOneRequest: true,
  },
  ({ tools }) => {
    const bounded = tools.filter((tool) => tool.declared?.example && statesBounds(tool))
    return declared(bounded.length > 0 && bounded, 'an input with bounds, and its example')
  },
  async (run, tool) => {
    assertMayVary(tool)
    const mostBytes = (run.contract.http.maxBodyBytes ?? USUAL_BODY_BYTES) - ENVELOPE_BYTES
    const tried = new Set<string>()
    for (const end of endsFor(tool)) {
      const base = await run.owner.resources.inputFor(tool)
      const { input, places } = inputAtBounds(tool, base, end, mostBytes)
      if (places.length === 0) continue
      const reply = await callVaried(run, tool, gentle(tool, input), base)
      const occasion = `the ${end === 'max' ? 'most' : 'least'} that the contract allows at ${places.join(', ')}`
      demand(!refusesInput(run, reply), `no complaint about ${occasion}`, reply)
      demandSoundAnswer(run, tool, reply)
      for (const place of places) tried.add(place)
    }
    if (tried.size === 0) throw new Skip('The kit can make no valid input at its bounds.', 'contract')
    return `Tried ${[...tried].join(', ')}.`
  },
)
