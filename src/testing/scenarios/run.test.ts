import { afterAll, expect, test } from 'vitest'
import { notes, notesWith } from '../../test-support/notes.js'
import { createTestClient, scenariosOf } from '../index.js'

const echo = (input, more) => ({ call: 'echo', with: input, ...more })
const published = (text, contentType, type) => ({
  call: 'keep_file',
  with: { action: 'publish', text, contentType },
  fetch: { '/url': type },
})
const upload = (...files) => ({
  call: 'keep_file',
  with: { action: 'await' },
  upload: files.map((file) => ({ at: '/url', type: 'text/plain', ...file })),
})
const BUY = { call: 'buy_note', with: { price: 1, maxCredits: 1 } }
const NOTE = { call: 'create_note', with: { text: '{{a}} {{ b }}' }, keep: { id: '/noteId' } }
const LOCKED = { call: 'create_note', with: { text: '', script: ['refuse:<A> & (B)'] }, refused: 'note_locked' }
const list = (more) => [NOTE, { call: 'list_notes', ...more }]

const SOUND = {
  placeholders: [
    { call: 'get_credits', keep: { held: '/held' }, expect: { '/usedToday': '{held}' } },
    echo(
      { sizes: ['{held + 2}', '{held - 1}'], text: 'n{held}' },
      { expect: { '/json': '{"sizes":[2,-1],"text":"n0"}' } },
    ),
    NOTE,
    { call: 'get_note', with: { noteId: '{id}' }, keep: { text: '/text' }, expect: { '/text': '{{a}} {{ b }}' } },
    echo({ text: '{text}' }, { expect: { '/json': '{"text":"{text}"}' } }),
  ],
  time: [
    echo({ text: '{now}' }, { keep: { first: '/json' }, expect: { '/json': '{"text":"{now + 0s}"}' } }),
    { wait: '20ms' },
    echo(
      { text: '{now - 1d}' },
      { expect: { '/json': '{"text":"{now - 24h}"}' }, lacks: { '/json': '{"text":"{now}"}' } },
    ),
    echo({ text: '{now}' }, { lacks: { '/json': '{first}' } }),
  ],
  nearTimes: [
    { call: 'create_note', with: { text: '{now}' } },
    { call: 'list_notes', expect: { '/notes/*/text': '{now + 1m}' }, lacks: { '/notes/*/text': '{now + 3m}' } },
  ],
  roles: [
    NOTE,
    { call: 'get_note', as: 'colleague', with: { noteId: '{id}' } },
    { call: 'whoami', keep: { account: '/account', user: '/user' } },
    { call: 'whoami', as: 'colleague', expect: { '/account': '{account}' }, lacks: { '/user': '{user}' } },
    { call: 'get_note', as: 'other', with: { noteId: '{id}' }, refused: 'not_found' },
    { call: 'list_notes', as: 'newcomer', expect: { '/notes': [] } },
    { call: 'list_notes', as: 'scoped', refused: 'insufficient_scope' },
    { ...BUY, as: 'dailyCapped', refused: 'daily_limit' },
    { ...BUY, as: 'noCredits', refused: 'low_balance' },
    { ...BUY, as: 'trialEnded', refused: 'trial_ended' },
    BUY,
  ],
  text: [{ call: 'inspect', expect: { '': 'done' } }],
  fences: [{ ...LOCKED, says: { who: '<A> & (B)' } }],
  files: [
    published('%PDF-1.7', 'application/pdf', 'application/pdf'),
    upload({ base64: 'AA==', refused: 'not_text' }, { text: 'Hi' }, { text: 'Hi', refused: 'invalid_link' }),
  ],
}

/** Each with what its failure must say. */
const BROKEN = {
  value: [
    list({ expect: { '/notes/*/text': 'x' } }),
    'step 2 (list_notes).\nExpected "x" at /notes/*/text.\nGot "{a} {{ b }}".',
  ],
  type: [[{ call: 'get_credits', expect: { '/held': '0' } }], 'Expected "0" at /held.\nGot 0.'],
  length: [list({ expect: { '/notes': [] } }), 'Expected [] at /notes'],
  field: [list({ expect: { '/notes/0': { title: null } } }), 'Expected {"title":null} at /notes/0'],
  lacks: [list({ lacks: { '/notes/*': {} } }), 'Expected no {} at /notes/*'],
  absent: [list({ absent: ['/notes/0'] }), 'Expected nothing at /notes/0'],
  keep: [list({ keep: { second: '/notes/1' } }), 'Expected a value at /notes/1'],
  sum: [[NOTE, echo({ count: '{id + 1}' })], '{id + 1} needs a number'],
  refused: [[{ ...BUY, as: 'noCredits' }], '(buy_note as noCredits).\nExpected a result.\nGot the refusal low_balance'],
  accepted: [[{ ...BUY, refused: 'low_balance' }], 'Expected the refusal low_balance.\nGot the result {"noteId"'],
  code: [[{ ...LOCKED, refused: 'title_taken' }], 'Got the refusal note_locked'],
  says: [[{ ...LOCKED, says: { who: '<A>' } }], 'Expected {"who":"<A>"} in the sentence'],
  media: [[published('Hi', 'text/plain', 'image/png')], 'Got the type text/plain'],
  signature: [[published('Hi', 'image/png', 'image/png')], 'Got a body that begins 4869'],
  empty: [[published('', 'text/plain', 'text/plain')], 'Got an empty body'],
  dead: [[{ call: 'keep_file', with: { action: 'await' }, fetch: { '/url': 'text/plain' } }], 'Got 404'],
  unlinked: [[{ call: 'whoami', fetch: { '/url': 'text/plain' } }], 'a value at /url'],
  rejected: [[upload({ base64: 'AA==' })], 'to be accepted.\nGot 422'],
  taken: [[upload({ text: 'Hi', refused: 'not_text' })], 'to be refused with not_text.\nGot 204'],
  miscoded: [[upload({ base64: 'AA==', refused: 'invalid_link' })], 'to be refused with invalid_link.\nGot 422'],
}

const scenarios = { ...SOUND, ...Object.fromEntries(Object.entries(BROKEN).map(([name, [steps]]) => [name, steps])) }
const { documents, limits } = notes.definition
const service = notesWith({
  // It must not pay for a caller who is meant to have no credits.
  credits: { ...notes.definition.credits, allowance: { amount: 10, period: 'month' } },
  limits: limits.map((limit) => ({ ...limit, max: 2 })),
  documents: { ...documents, contract: { ...documents.contract, scenarios } },
})
const client = await createTestClient(service)
afterAll(client.close)

test.each(Object.keys(SOUND))('a sound scenario passes: %s', (name) => client.runScenario(name))

test('running all names each broken one, with its step, what was expected and what came', async () => {
  const { errors, message } = await client.runScenarios().catch((error) => error)
  expect(errors).toHaveLength(Object.keys(BROKEN).length)
  for (const [index, [name, [, words]]] of Object.entries(BROKEN).entries()) {
    expect(errors[index].message).toContain(`The scenario ${name} fails at step`)
    expect(errors[index].message).toContain(words)
    expect(message).toContain(words)
  }
})

test("the limits that scenarios are free of still hold for the client's agents", async () => {
  await client.runScenario('roles')
  const agent = await client.agent()
  const outcomes = await Promise.all([1, 2, 3].map(() => agent.attempt('whoami', {})))
  expect(outcomes.flatMap(({ error }) => error?.code ?? [])).toEqual(['rate_limited'])
})

test('the names are known before there is a client, and no other name runs', async () => {
  expect([scenariosOf(service), client.scenarios]).toEqual([Object.keys(scenarios), Object.keys(scenarios)])
  await expect(client.runScenario('constructor')).rejects.toThrow('no scenario constructor')
})
