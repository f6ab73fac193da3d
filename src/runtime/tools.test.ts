import { expect, test } from 'vitest'
import { notes } from '../test-support/notes.js'
import { toolResult } from './calls/result.js'
import { gatherTools } from './tools.js'

test('every faulty handler is named at once, with what it lacks', () => {
  const tools = { ...notes.handlers.tools, echo: undefined, get_note: { prepare() {} }, buy_note() {} }
  const gather = () => gatherTools({ ...notes, handlers: { ...notes.handlers, tools } })
  expect(gather).toThrow('The tool echo has no handler. Add echo(input, context)')
  expect(gather).toThrow('The handler of get_note is neither a function nor has a commit function.')
  expect(gather).toThrow('The tool buy_note is paid, so its handler needs two functions.')
})

test('a wrong output is explained without its values', () => {
  const tool = gatherTools(notes).get('get_credits')
  const credits = { balance: '4321', held: 0, usedToday: 0 }
  expect(() => toolResult(tool, undefined, [], notes.definition)).toThrow('The handler returned nothing.')
  expect(() => toolResult(tool, credits, [], notes.definition)).toThrow(/^\D*"\/balance"\D*cast to int or float8\.$/)
})
