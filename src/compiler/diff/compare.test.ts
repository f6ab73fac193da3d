import { describe, expect, test } from 'vitest'
import { compileDefinition } from '../compile.js'
import { fixture, PING, specFolder } from '../test-support/project.js'
import { compareContracts } from './compare.js'

const contractOf = (sections) => compileDefinition(specFolder(sections)).documents.contract

/** Whether going from one to the other breaks agents, and whether going back does. */
function breaks(before, after) {
  const [older, newer] = [before, after].map(contractOf)
  const both = [compareContracts(older, newer), compareContracts(newer, older)]
  return both.map((changes) => changes.some(({ breaking }) => breaking))
}

const STRING = { type: 'string' }
const SCOPES = { read: { description: 'Read' }, write: { description: 'Write', implies: ['read'] } }
const tool = (more) => ({ scopes: SCOPES, tools: { ping: { ...PING, scopes: [], ...more } } })
const fields = (properties, required) => ({ type: 'object', properties, required })

test('a contract does not differ from itself', () => {
  const contract = () => compileDefinition(fixture('awkward')).documents.contract
  expect(compareContracts(contract(), contract())).toEqual([])
})

describe.each([
  ['a shorter string', STRING, { ...STRING, maxLength: 5 }],
  ['a higher minimum', { type: 'number', minimum: 1 }, { type: 'number', minimum: 2 }],
  ['whole numbers', { type: 'number' }, { type: 'integer' }],
  ['no null', { type: ['string', 'null'] }, STRING],
  ['fewer values', { enum: ['a', 'b'] }, { enum: ['a'] }],
  ['a list of values', STRING, { enum: ['a'] }],
  ['a pattern', STRING, { ...STRING, pattern: '^a' }],
  ['a type', {}, STRING],
  ['narrower items', { type: 'array' }, { type: 'array', items: STRING }],
  ['a required field', fields({ a: STRING }), fields({ a: STRING }, ['a'])],
])('%s', (_, wide, narrow) => {
  test('breaks as input, and its reverse does not', () => {
    const [before, after] = [wide, narrow].map((field) => tool({ input: fields({ field }) }))
    expect(breaks(before, after)).toEqual([true, false])
  })
  test('is harmless as output, and its reverse is not', () => {
    const [before, after] = [wide, narrow].map((field) => tool({ output: fields({ field }) }))
    expect(breaks(before, after)).toEqual([false, true])
  })
})

test('a form that is lost breaks an input, and a new form breaks an output', () => {
  const [a, b] = [fields({ a: STRING }, ['a']), fields({ b: STRING }, ['b'])]
  const [one, two] = [fields({ field: b }), fields({ field: { anyOf: [a, b] } })]
  expect(breaks(tool({ input: two }), tool({ input: one }))).toEqual([true, false])
  expect(compareContracts(contractOf(tool({ output: one })), contractOf(tool({ output: two })))).toEqual([
    { breaking: true, path: 'tools.ping.output.field', message: 'has a new form' },
  ])
})

const limit = (more, name = 'one') => ({
  plans: ['free', 'pro'],
  limits: { [name]: { counts: 'calls', per: 'key', max: 60, ...(more.period ? {} : { window: '1m' }), ...more } },
})

const acting = (more) => tool({ kind: 'acting', ...more })
const visible = (visibility, name = 'note') => ({
  resources: { [name]: { visibility } },
  ...tool({ input: fields({ id: STRING }), ids: { '/id': name }, example: { id: 'a' } }),
})
const sized = (size) => fields({ size: { type: 'integer', default: size } })
const requiredSize = (size) => ({ ...sized(size), required: ['size'] })

test.each([
  [
    'a required input without its default',
    tool({ input: requiredSize(1) }),
    tool({ input: requiredSize(), example: { size: 1 } }),
  ],
  ['an optional input without its default', tool({ input: sized(1) }), tool({ input: sized() })],
  [
    'a requirement whose default is never filled in',
    tool({ input: fields({ a: { anyOf: [sized(1), STRING] } }) }),
    tool({ input: fields({ a: { anyOf: [requiredSize(1), STRING] } }) }),
  ],
  ['a tool become destructive', acting({}), acting({ destructive: true })],
  ['a tool that now reaches outside', tool({}), tool({ openWorld: true })],
  ['a tool no longer idempotent', acting({ idempotent: true }), acting({})],
  ['a reading tool no longer idempotent', tool({}), tool({ idempotent: false })],
  ['members narrowed to owner', visible('members'), visible('owner')],
  ['owner narrowed to user', visible(), visible('user')],
  ['a resource renamed and narrowed', visible('members'), visible('user', 'memo')],
  ['an id that is now checked', { ...visible(), ...tool({ input: fields({ id: STRING }) }) }, visible()],
  ['a shorter replay', { credits: {} }, { credits: { replay: '1h' } }],
  ['a shorter timeout', tool({ timeout: '1m' }), tool({})],
  ['a shorter timeout for every tool', {}, { toolTimeout: '500ms' }],
  ['smaller files', { files: {} }, { files: { maxBytes: '1 MiB' } }],
  ['shorter links', { files: {} }, { files: { linkLifetime: '1m' } }],
  [
    'a fence lost',
    tool({ output: fields({ a: { ...STRING, 'x-untrusted': true }, b: { ...STRING, 'x-untrusted': true } }) }),
    tool({ output: fields({ a: { ...STRING, 'x-untrusted': true }, b: STRING }) }),
  ],
  ['a tool removed', { tools: { ping: PING, other: PING } }, {}],
  [
    'an output field removed',
    tool({ output: fields({ a: STRING, b: STRING }) }),
    tool({ output: fields({ a: STRING }) }),
  ],
  ['the output removed', tool({ output: fields({ a: STRING }) }), tool({})],
  ['an input field removed', tool({ input: fields({ a: STRING }) }), tool({})],
  ['a scope added', tool({}), tool({ scopes: ['read'] })],
  ['a stronger scope', tool({ scopes: ['read'] }), tool({ scopes: ['write'] })],
  [
    'an implied scope lost',
    tool({ scopes: ['read'] }),
    { ...tool({ scopes: ['read'] }), scopes: { ...SCOPES, write: { description: 'Write' } } },
  ],
  ['a tool that now acts', tool({}), tool({ kind: 'acting' })],
  ['a smaller body', {}, { http: { maxBodyBytes: '1 KiB' } }],
  ['a limit added', { plans: ['free', 'pro'] }, limit({})],
  ['a limit lowered', limit({}), limit({ max: 59 })],
  ['a limit lowered for one plan', limit({}), limit({ max: { free: 60, pro: 59 } })],
  ['a longer window', limit({}), limit({ window: '2m' })],
  ['a smaller burst', limit({}), limit({ max: 30, window: '30s' })],
  ['a day become a month', limit({ period: 'day' }), limit({ period: 'month' })],
  ['a limit now shared', limit({}), limit({ per: 'account' })],
  ['an exemption lost', limit({ except: ['ping'] }), limit({})],
  ['a tool error become 429', limit({}), limit({ refusal: 'http' })],
])('%s breaks, and its reverse does not', (_, before, after) => {
  expect(breaks(before, after)).toEqual([true, false])
})

test.each([
  [
    'a reworded description',
    tool({ input: fields({ a: STRING }) }),
    tool({ description: 'B.', input: fields({ a: { ...STRING, description: 'B.' } }) }),
  ],
  ['a renamed resource', visible('owner'), visible('owner', 'memo')],
  ['a default in the output', tool({ output: sized(1) }), tool({ output: sized(2) })],
  ['another spelling of a day', { credits: { replay: '1d' } }, { credits: { replay: '24h' } }],
  ['a reworded sentence', {}, { sentences: { internal: 'Sorry.' } }],
  ['a renamed limit', limit({}), limit({ window: '60s' }, 'two')],
  [
    'another spelling of null',
    tool({ input: fields({ a: { type: ['string', 'null'] } }) }),
    tool({ input: fields({ a: { anyOf: [STRING, { type: 'null' }] } }) }),
  ],
])('%s breaks nothing either way', (_, before, after) => {
  expect(breaks(before, after)).toEqual([false, false])
})

test.each([
  ['at the top', (size) => sized(size)],
  ['in an object', (size) => fields({ page: sized(size) })],
  ['in the items of an array', (size) => fields({ pages: { type: 'array', items: sized(size) } })],
  ['in an object that may be null', (size) => fields({ page: { ...sized(size), type: ['object', 'null'] } })],
  ['of a whole object', (size) => fields({ page: { type: 'object', default: { size } } })],
  ['under a condition', (size) => ({ ...fields({ a: STRING }), if: { required: ['a'] }, else: sized(size) })],
])('another default %s breaks either way', (_, input) => {
  expect(breaks(tool({ input: input(0) }), tool({ input: input(2) }))).toEqual([true, true])
})

test('an error code that gives way to another breaks, and one that only comes or goes does not', () => {
  const refusing = (...errors) => ({ errors: { locked: 'Locked.', busy: 'Busy.' }, ...tool({ errors }) })
  expect(breaks(refusing('locked'), refusing('busy'))).toEqual([true, true])
  expect(breaks(refusing('locked'), refusing('locked', 'busy'))).toEqual([false, false])
})

test('an id of another resource breaks', () => {
  const resources = { note: {}, memo: {} }
  expect(breaks({ ...visible(), resources }, { ...visible('owner', 'memo'), resources })).toEqual([true, true])
})

test('a new field breaks an open input that took any value under its name', () => {
  const open = (properties) => contractOf(tool({ input: { ...fields(properties), additionalProperties: true } }))
  expect(compareContracts(open({}), open({ a: STRING }))).toEqual([
    { breaking: true, path: 'tools.ping.input.a', message: 'added' },
  ])
})

test('what a contract of release 0.1.0 leaves out is no change', () => {
  const current = compileDefinition(fixture('notes')).documents.contract
  const later = ['replay', 'files', 'idempotent', 'timeout', 'untrusted']
  const released = JSON.parse(JSON.stringify(current, (key, value) => (later.includes(key) ? undefined : value)))
  expect([current.credits.replay, released.credits.replay]).toEqual(['86400s', undefined])
  expect([compareContracts(released, current), compareContracts(current, released)]).toEqual([[], []])
})

test('a tool become paid breaks, and says so', () => {
  const changes = compareContracts(
    contractOf(tool({ kind: 'acting' })),
    contractOf(tool({ kind: 'acting', paid: { exampleCost: 1 } })),
  )
  expect(changes.filter(({ breaking }) => breaking)).toEqual([
    { breaking: true, path: 'tools.ping.input.maxCredits', message: 'added, and required' },
    { breaking: true, path: 'tools.ping', message: 'is now paid' },
  ])
})

test('a higher price breaks, whatever becomes of the example', () => {
  const priced = (exampleCost, example) => ({ name: 'a', tools: { buy: { paid: { exampleCost }, example } } })
  const verdicts = (before, after) => compareContracts(before, after).map(({ breaking }) => breaking)
  expect(verdicts(priced(5, { n: 1 }), priced(50, { n: 1 }))).toEqual([true])
  expect(verdicts(priced(50, { n: 1 }), priced(5, { n: 1 }))).toEqual([false])
  expect(verdicts(priced(5, { n: 1 }), priced(50, { n: 10 }))).toEqual([true, false])
})

test('another first plan is a change', () => {
  expect(compareContracts({ name: 'a', plans: ['free', 'pro'] }, { name: 'a', plans: ['pro', 'free'] })).toEqual([
    { breaking: false, path: 'plans', message: 'accounts without a plan move from free to pro' },
  ])
})

describe('scenarios', () => {
  const [first, second, other] = [{ call: 'a' }, { call: 'b' }, { call: 'b', refused: 'not_found' }]
  const changes = (before, after) =>
    compareContracts({ name: 'a', ...before }, { name: 'a', ...after }).map(
      ({ breaking, path, message }) => `${breaking ? 'breaking ' : ''}${path}: ${message}`,
    )

  test.each([
    [undefined, /^scenarios.one: removed$/],
    [[first, other], /^scenarios.one: changed from step 2; check/],
    [[first], /^scenarios.one: now ends after step 1; check/],
    [[first, second, other], /^scenarios.one: extended after step 2$/],
    [[{ ...first, note: 'Why' }, second], /^scenarios.one: notes changed$/],
  ])('a change to %j is named', (steps, expected) => {
    const after = steps && { scenarios: { one: steps } }
    expect(changes({ scenarios: { one: [first, second] } }, after)).toEqual([expect.stringMatching(expected)])
  })

  test('nothing breaks for a contract from before them', () => {
    const resources = { image: { source: { scenario: 'one', keep: 'id' } } }
    expect(changes({ resources: { image: {} } }, { resources, scenarios: { one: [first] }, errorCodes: true })).toEqual(
      ['resources.image.source: changed from none to the scenario one', 'scenarios.one: added'],
    )
  })

  test('refusals that lose their codes break', () => {
    expect(changes({ errorCodes: true }, { errorCodes: false })).toEqual(['breaking errorCodes: turned off'])
    expect(changes({ errorCodes: false }, { errorCodes: true })).toEqual(['errorCodes: turned on'])
  })
})
