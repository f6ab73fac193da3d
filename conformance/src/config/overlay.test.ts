import { createHash } from 'node:crypto'
import { describe, test } from 'vitest'
import { compileDefinition } from '../../../src/compiler/compile.js'
import { fixture, specFolder } from '../../../src/compiler/test-support/project.js'
import { differencesBetween, differencesFromPublished } from '../setup/differences.js'
import { inFolder } from '../test-support/harness.js'
import { limit, notesContract } from '../test-support/notes-contract.js'
import { saysExactly } from '../wire/sentences.js'
import { readOverlay } from './overlay.js'
import { readContractSource } from './shipped.js'
import { termsOf } from './terms.js'

const termsIn = (path) => termsOf(readContractSource(path('c.json')), readOverlay(path('o.yaml')))

describe('an overlay means to the kit what it means to the server', () => {
  const written = compileDefinition(fixture('notes')).documents.contract
  const windowed = Object.keys(written.limits).find((name) => written.limits[name].window)
  const forAll = (change) =>
    Object.fromEntries(Object.entries(written.limits).map((entry) => [entry[0], change(entry[1])]))

  test.for([
    ['nothing', '# no changes\nlimits:\nhttp:\n'],
    ['another spelling of a window', `\ufefflimits:\r\n  ${windowed}: { window: 2 minutes, x-why: none }\r\n`],
    ['a window for each limit', { limits: forAll(() => ({ window: '2s' })) }],
    [
      'a period for each that can have one',
      { limits: forAll(({ counts }) => (counts === 'key-exchanges' ? {} : { period: 'day' })) },
    ],
    [
      'one plan',
      { limits: forAll(({ max }) => (typeof max === 'number' ? {} : { max: { [written.plans[0]]: 'unlimited' } })) },
    ],
    ['a new limit', { limits: { added: { counts: 'calls', per: 'key', max: 1, window: '1m', refusal: 'http' } } }],
    ['a new quota', { limits: { added: { counts: 'calls', per: 'account', max: 500, period: 'month' } } }],
    ['http', { http: { maxBodyBytes: '9 KiB', maxBatch: 2, maxDepth: 19, accept: 'lenient', storeTimeout: '1s' } }],
  ])('when it changes %s', async ([, overlay], { expect }) => {
    await inFolder({ 'c.json': JSON.stringify(written), 'o.yaml': overlay }, (path) => {
      const served = compileDefinition(fixture('notes'), { overlay: path('o.yaml') }).documents.contract
      const { contract } = termsIn(path)
      const unsaid = Object.entries(served.sentences).filter(
        ([code, said]) => !saysExactly(said, contract.sentences[code] ?? ''),
      )
      expect(differencesFromPublished(written, contract.origin.document, served)).toEqual([])
      expect(unsaid).toEqual([])
    })
  })

  test('and leaves the other words of a sentence to be compared', async ({ expect }) => {
    await inFolder({ 'c.json': JSON.stringify(written), 'o.yaml': { http: { maxBatch: 2 } } }, (path) => {
      const served = compileDefinition(fixture('notes'), { overlay: path('o.yaml') }).documents.contract
      served.sentences.batch_too_large = 'The most is 2.'
      const differences = differencesFromPublished(written, termsIn(path).contract.origin.document, served)
      expect(differences.map(({ path }) => path.join('.'))).toEqual(['sentences.batch_too_large'])
    })
  })
})

describe('an overlay of the newer kinds of limit means the same to both', () => {
  const calls = { counts: 'calls', per: 'key' }
  const limits = {
    bucket: { ...calls, algorithm: 'bucket', max: { default: 10, pro: 50 }, window: '1s', burst: 60 },
    minute: { ...calls, max: 30, period: 'minute' },
    noted: { ...calls, max: { free: 5, team: 9, pro: 'unlimited' }, period: 'month', enforce: false },
  }
  const tools = { search: { description: 'Finds words.', kind: 'reading' } }

  test.for([
    { minute: { window: '2s', algorithm: 'fixed' } },
    { minute: { window: '2s' } },
    { minute: { period: 'hour' } },
    { minute: { max: { pro: 90 } } },
    { minute: { max: { free: 0 }, upgradeUrl: 'https://example.com/plans' } },
    { minute: { window: '1s', algorithm: 'bucket', burst: { default: 30, pro: 90 } } },
    { minute: { enforce: false } },
    { bucket: { window: '2s' } },
    { bucket: { period: 'day' } },
    { bucket: { algorithm: 'sliding' } },
    { bucket: { max: { default: 20, free: 'unlimited' } } },
    { bucket: { burst: { default: 70, pro: 80 } } },
    { noted: { enforce: true } },
    { noted: { max: { default: 7 } } },
    { added: { counts: 'running', per: 'account', max: 2 } },
    { added: { counts: 'keys', per: 'account', max: { default: 5, pro: 'unlimited' } } },
  ])('%j', async (changes, { expect }) => {
    const spec = specFolder({ plans: ['free', 'team', 'pro'], limits, tools })
    const written = compileDefinition(spec).documents.contract
    const overlay = { limits: changes, http: { rateLimitHeaders: 'minute' in changes } }
    await inFolder({ 'c.json': JSON.stringify(written), 'o.yaml': overlay }, (path) => {
      const served = compileDefinition(spec, { overlay: path('o.yaml') }).documents.contract
      expect(differencesFromPublished(written, termsIn(path).contract.origin.document, served)).toEqual([])
    })
  })
})

describe('an overlay', () => {
  const text = `\ufeff${JSON.stringify(notesContract({ limits: { budget: limit({ max: 60 }) } }), null, 2)}`

  test("leaves the contract's hash that of its file", async ({ expect }) => {
    await inFolder({ 'c.json': text, 'o.yaml': { limits: { budget: { window: '3s' } } } }, (path) => {
      const { origin, limits } = termsIn(path).contract
      expect([origin.sha256, limits[0].windowMs]).toEqual([createHash('sha256').update(text).digest('hex'), 3000])
    })
  })

  test.for([
    ['\ntools: {}', /o.yaml:2:1: tools is not a known key/],
    ['limits:\n  budget:\n    windw: 2s', /o.yaml:3:5: limits.budget.windw is not a known key/],
    ['limits:\n  budget: { window: 2 }', /o.yaml:2:13: limits.budget.window must be a duration/],
    ['limits:\n  budget: { max: -1 }', /o.yaml:2:13: limits.budget.max must be >= 0/],
    ['limits:\n  budget: { window: 2s, period: day }', /o.yaml:2:3: limits.budget needs either a window or a period/],
    ['limits:\n\n  budgt: { window: 2s }', /o.yaml:3:3: limits.budgt is not a limit of the contract, which has budget/],
    ['http: { postOnly: false }', /o.yaml:1:9: http.postOnly is not a known key/],
  ])('with the mistake %j is refused at its line', async ([overlay, message], { expect }) => {
    await inFolder({ 'c.json': text, 'o.yaml': overlay }, (path) => expect(() => termsIn(path)).toThrow(message))
  })
})

test('spelling and key order are no difference, and anything else is', ({ expect }) => {
  const given = {
    http: { maxBodyBytes: '1 KiB' },
    limits: { a: { max: { pro: 'unlimited' }, window: '1m' } },
    plans: ['a', 'b'],
  }
  const same = { plans: ['a', 'b'], limits: { a: { window: '60s', max: {} } }, http: { maxBodyBytes: 1024 } }
  expect(differencesBetween(given, same)).toEqual([])
  expect(differencesBetween(given, { ...same, plans: ['b', 'a'], title: 'x' }).map(({ path }) => path)).toEqual([
    ['plans'],
    ['title'],
  ])
})
