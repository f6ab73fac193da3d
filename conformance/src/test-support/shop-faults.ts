import { shopContract } from './shop-contract.js'
import { runOnShop } from './shop-server.js'

export const RUNNING = { counts: 'running', tools: ['render'], per: 'account', max: 2, retryAfter: '2s' }
export const SPENDING = { counts: 'credits', per: 'account', max: 30, window: '1h', algorithm: 'sliding' }
export const MONTHLY = { counts: 'credits', per: 'account', max: 30, period: 'month' }
/** So long that no run meets its turn on the clock. */
export const LONG = { counts: 'credits', per: 'account', max: 30, window: '30d' }
export const NO_CODES = { errorCodes: false, sentences: {} }
export const KEYS = { counts: 'keys', per: 'account', max: 3 }
export const RUNNING_WITH_HEADERS = { limits: { cap: RUNNING }, http: { rateLimitHeaders: true } }

/** The contract declares one limit. The shop has a fault, or keeps that limit with other fields. */
function capped(check, name, declared, { fault, ...fields }) {
  const [contract, kept] = [declared, { ...declared, ...fields }].map((cap) => ({ limits: { cap } }))
  return { check: `limits.${check}`, name, fault, contract, kept, run: runOnShop }
}

const faulty = (check, cap, ...faults) => faults.map((fault) => capped(check, fault, cap, { fault }))
const selling = (check, ...faults) => faults.map((fault) => ({ check, name: fault, fault, run: runOnShop }))

/** The contract promises no codes. Unless `isSilent`, the shop gives them all the same. */
function uncoded({ contract, kept, name, ...fault }, { isSilent = false } = {}) {
  const changes = { contract: { ...contract, ...NO_CODES }, kept: { ...kept, errorCodes: !isSilent } }
  return { ...fault, ...changes, name: `${name}, without errorCodes` }
}

const racing = (name, cap) => capped('spending-cap', `a race in ${name}`, cap, { fault: 'checks-before-it-holds' })

/** Only `report` fits into what `export` leaves, once that has a price too. */
export function withTwoPrices({ contract, ...fault }) {
  const { tools } = shopContract()
  return { ...fault, contract: { ...contract, tools: { ...tools, export: { ...tools.export, paid: { price: 4 } } } } }
}

function crediting(check, name, declared, { fault, ...kept }) {
  const contract = { credits: declared }
  return { check, name, fault, contract, kept: { credits: { ...declared, ...kept } }, run: runOnShop }
}

export const RUNNING_FAULTS = [
  capped('running-allowed', 'one place too few', RUNNING, { max: 1 }),
  capped('running-allowed', 'a recorded limit that refuses', { ...RUNNING, enforce: false }, { enforce: true }),
  capped('running-refused', 'one place too many', RUNNING, { max: 3 }),
  capped('running-refused', 'no limit at all', RUNNING, { enforce: false }),
  capped('running-refused', 'a plan without access that is served', { ...RUNNING, max: { pro: 0 } }, { max: 2 }),
  capped('running-refused', 'a tool error for a 429', { ...RUNNING, refusal: 'http' }, { refusal: 'tool-error' }),
  ...faulty('running-refused', RUNNING, 'looks-before-it-sits', 'gives-the-wrong-code', 'tells-a-short-wait'),
  uncoded(...faulty('running-refused', RUNNING, 'tells-a-short-wait')),
  { ...selling('limits.running-refused', 'claims-a-free-place')[0], contract: RUNNING_WITH_HEADERS },
  ...faulty('running-freed', RUNNING, 'keeps-places', 'keeps-places-of-failures'),
  capped('running-holder', 'an account counted by user', RUNNING, { per: 'user' }),
  capped('running-holder', 'a user counted by account', { ...RUNNING, per: 'user' }, { per: 'account' }),
  capped('running-holder', 'one count for all accounts', RUNNING, { per: 'ip' }),
  capped('running-holder', 'a count of every tool', RUNNING, { tools: undefined }),
  ...faulty('running-holder', RUNNING, 'counts-by-instance'),
]

export const SPENDING_FAULTS = [
  capped('spending-cap', 'one credit too many', MONTHLY, { max: 31 }),
  capped('spending-cap', 'a call too few', SPENDING, { max: 26 }),
  capped('spending-cap', 'no limit at all', { ...SPENDING, tools: ['report'] }, { enforce: false }),
  capped('spending-cap', 'a plan without credits that spends', { ...SPENDING, max: { pro: 0 } }, { max: 30 }),
  ...faulty('spending-cap', SPENDING, 'checks-before-it-holds', 'charges-refusals', 'counts-by-instance'),
  racing('a fixed window', { ...LONG, algorithm: 'fixed' }),
  racing('a window of any kind', LONG),
  uncoded(racing('a window of any kind', LONG), { isSilent: true }),
  { ...uncoded(racing('each short window', { ...LONG, window: '2m' }), { isSilent: true }), warpedFrom: '12:00:00' },
  capped('spending-cap', 'one credit too many in a window of any kind', LONG, { max: 31 }),
  capped('spending-cap', 'a cheaper tool that is not counted', MONTHLY, { tools: ['export'] }),
  withTwoPrices(capped('spending-cap', 'room for a cheaper call', { ...MONTHLY, max: 28 }, { max: 31 })),
  capped('spending-holder', 'an account counted by user', SPENDING, { per: 'user' }),
  capped('spending-holder', 'a key counted by user', { ...SPENDING, per: 'key' }, { per: 'user' }),
  capped('spending-holder', 'one count for all accounts', SPENDING, { per: 'ip' }),
  ...faulty('spending-refusal', SPENDING, 'gives-the-wrong-code', 'tells-a-short-wait'),
  uncoded(...faulty('spending-refusal', SPENDING, 'tells-a-short-wait')),
  capped('spending-refusal', 'a month that frees in an hour', MONTHLY, { period: undefined, window: '1h' }),
  capped('spending-unbound', 'a recorded limit that refuses', { ...MONTHLY, enforce: false }, { enforce: true }),
  capped('spending-unbound', 'an unlimited plan that is held', { ...MONTHLY, max: { free: 30 } }, { max: 30 }),
]

export const KEY_FAULTS = [
  capped('keys', 'one key too many', KEYS, { max: 4 }),
  capped('keys', 'one key too few', KEYS, { max: 2 }),
  capped('keys', 'an account counted by user', KEYS, { per: 'user' }),
  capped('keys', 'a user counted by account', { ...KEYS, per: 'user' }, { per: 'account' }),
  capped('keys', 'an unlimited plan that is held', { ...KEYS, max: { free: 3 } }, { max: 3 }),
  ...faulty('keys', KEYS, 'counts-before-it-makes', 'counts-revoked-keys'),
]

const allowance = (amount) => ({ allowance: { amount, period: 'month' } })

export const PRICE_FAULTS = [
  ...selling('credits.metered', 'ignores-max-credits', 'crashes-over-budget', 'charges-what-it-held'),
  uncoded(...selling('credits.metered', 'crashes-over-budget')),
  uncoded(
    {
      ...selling('credits.charge', 'asks-one-more')[0],
      contract: { limits: { ofAnotherPlan: { ...MONTHLY, max: { pro: 30 } } } },
    },
    { isSilent: true },
  ),
  ...selling('credits.charge-meta', 'tells-another-charge', 'tells-another-id', 'charges-replays'),
  crediting('credits.allowance', "another plan's", allowance({ free: 10, pro: 50 }), allowance(10)),
  crediting('credits.allowance', 'one that never falls', allowance(10), { fault: 'renews-at-each-reading' }),
  crediting('credits.daily-default', 'no default', { dailyDefault: 20 }, { dailyDefault: undefined }),
  crediting('credits.daily-default', 'a smaller default', { dailyDefault: 20 }, { dailyDefault: 10 }),
  ...selling('protocol.request-id', 'trusts-request-ids', 'numbers-a-401', 'numbers-no-notification'),
]
