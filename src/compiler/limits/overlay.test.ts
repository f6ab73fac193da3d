import { join } from 'node:path'
import { expect, test } from 'vitest'
import { compareContracts } from '../diff/compare.js'
import { readContract } from '../diff/read.js'
import { compilePriced } from '../test-support/priced.js'
import { folderWith } from '../test-support/project.js'

const limit = (more) => ({ counts: 'calls', per: 'key', max: 30, ...more })
const LIMITS = {
  daily: limit({ period: 'day', max: { default: 30, pro: 'unlimited' } }),
  bursty: limit({ window: '1m', algorithm: 'bucket', burst: { free: 10, pro: 20 } }),
  even: limit({ window: '1m', algorithm: 'bucket' }),
  fixed: limit({ window: '1m', algorithm: 'fixed', enforce: false }),
  running: limit({ counts: 'running' }),
}

function filesFor(limits) {
  const { contract } = compilePriced({ limits: LIMITS }).documents
  const folder = folderWith({ 'contract.json': JSON.stringify(contract), 'over.yaml': { limits } })
  return { contract: join(folder, 'contract.json'), overlay: join(folder, 'over.yaml') }
}

const DAY = { period: 'day' }
const BUCKET = { window: '60s', algorithm: 'bucket' }

test.each([
  ['daily', { window: '2s' }, { max: { free: 30 }, window: '2s', algorithm: 'sliding' }],
  ['daily', { max: { pro: 0 } }, { max: { free: 30, pro: 0 }, ...DAY }],
  ['daily', { max: { default: 5 } }, { max: { free: 5, pro: 5 }, ...DAY }],
  ['daily', { max: { default: 'unlimited', pro: 5 } }, { max: { pro: 5 }, ...DAY }],
  ['bursty', DAY, { max: 30, ...DAY }],
  ['bursty', { window: '2s' }, { max: 30, window: '2s', algorithm: 'bucket', burst: { free: 10, pro: 20 } }],
  ['bursty', { window: '2s', algorithm: 'fixed' }, { max: 30, window: '2s', algorithm: 'fixed' }],
  ['bursty', { burst: { pro: 5 } }, { max: 30, ...BUCKET, burst: { free: 10, pro: 5 } }],
  ['bursty', { max: { free: 0 } }, { max: { free: 0, pro: 30 }, ...BUCKET, burst: { pro: 20 } }],
  ['even', { max: 5 }, { max: 5, ...BUCKET }],
  ['fixed', { window: '2s', enforce: true }, { max: 30, window: '2s', algorithm: 'fixed' }],
  ['running', { max: 1 }, { max: 1 }],
])('over %s, %j gives the same in the spec and in its contract', async (name, over, expected) => {
  const { contract, overlay } = filesFor({ [name]: over })
  const served = compilePriced({ limits: LIMITS }, overlay).documents.contract
  const { max, window, algorithm, burst, period } = served.limits[name]
  expect({ max, window, algorithm, burst, period }).toEqual(expected)
  const changes = compareContracts(await readContract(contract, { overlay }), served)
  // A contract file lacks the wording of refusals that its spec did not have.
  expect(changes.filter(({ path }) => !/^(sentences|phrases)\./.test(path))).toEqual([])
})

test.each([
  ['running', { window: '2s' }, /over\.yaml:3:5 limits\.running\.window cannot be used/],
  ['daily', { algorithm: 'fixed' }, /over\.yaml:3:5 limits\.daily\.algorithm is for a window/],
  ['fixed', { burst: 5 }, /over\.yaml:3:5 limits\.fixed\.burst needs algorithm: bucket/],
  ['even', { burst: { pro: 5 } }, /over\.yaml:3:5 limits\.even\.burst must name every plan/],
])('over %s, %j is refused at its line', async (name, over, message) => {
  const { contract, overlay } = filesFor({ [name]: over })
  expect(() => compilePriced({ limits: LIMITS }, overlay)).toThrow(message)
  await expect(readContract(contract, { overlay })).rejects.toThrow(message)
})

test('a plan that is named default is only itself', () => {
  const limits = { daily: limit({ ...DAY, max: { default: 1, pro: 2 } }) }
  const { overlay } = filesFor({ daily: { max: { default: 5 } } })
  expect(compilePriced({ plans: ['default', 'pro'], limits }, overlay).limits[0].max).toEqual({ default: 5, pro: 2 })
})
