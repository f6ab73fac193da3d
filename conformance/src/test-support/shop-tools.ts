import { setTimeout as sleep } from 'node:timers/promises'
import { millisecondsOf } from '../config/units.js'

export const refusal = (code, details = {}) => Object.assign(new Error(code), { code, details })

export const maxOf = ({ max }, { plan }) => (typeof max === 'number' ? max : (max[plan] ?? Infinity))

export const holderOf = ({ per }, { token, account, user }) =>
  ({ key: token, user: `${account}/${user}`, account, ip: '' })[per]

function untilFree({ period, window, algorithm }, uses) {
  const now = new Date(Date.now())
  if (period === 'month') return Date.UTC(now.getUTCFullYear(), now.getUTCMonth() + 1) - now
  const [length, first] = [millisecondsOf(window), uses[0]?.at ?? +now]
  return first - (algorithm === 'fixed' ? first % length : 0) + length - now
}

/** The tools of the shop, under the limits and credits of `kept`, which need not be those that it publishes. */
export function createShop(kept, has, workMs) {
  const [running, uses, spent, replays] = [new Map(), new Map(), new Map(), new Map()]
  let paidCalls = 0
  const add = (map, id, amount) => map.set(id, (map.get(id) ?? 0) + amount)
  const limitsOn = (counts, tool) =>
    Object.entries(kept.limits)
      .map(([name, limit]) => ({ name, ...limit }))
      .filter((limit) => limit.counts === counts && limit.enforce !== false && (limit.tools?.includes(tool) ?? true))
  const idOf = (limit, key) => `${limit.name}/${holderOf(limit, key)}/${has('counts-by-instance') ? key.instance : ''}`
  const refusalBy = (limit, key, code, retryAfter) =>
    maxOf(limit, key) === 0 && !has('gives-the-wrong-code')
      ? refusal('not_in_plan', { limit: limit.name })
      : refusal(has('gives-the-wrong-code') ? 'invalid_arguments' : code, { limit: limit.name, retryAfter })

  function balanceOf(key) {
    const allowance = kept.credits.allowance ? maxOf({ max: kept.credits.allowance.amount }, key) : 0
    const balance = key.bought + allowance - (spent.get(key.account) ?? 0)
    return has('renews-at-each-reading') ? Math.max(balance, allowance) : balance
  }

  function usesOf(limit, key) {
    const isLive = (use) => limit.period || untilFree(limit, [use]) > 0
    uses.set(idOf(limit, key), (uses.get(idOf(limit, key)) ?? []).filter(isLive))
    return uses.get(idOf(limit, key))
  }

  /** Each is what is left of something, and the refusal when that is too little. */
  function boundsOn(tool, key, maxCredits) {
    const daily = key.hasDailyDefault ? (kept.credits.dailyDefault ?? Infinity) : Infinity
    const ofLimits = limitsOn('credits', tool).map((limit) => {
      const used = usesOf(limit, key)
      const seconds = has('tells-a-short-wait') ? 1 : Math.ceil(untilFree(limit, used) / 1000)
      const left = maxOf(limit, key) - used.reduce((sum, { amount }) => sum + amount, 0)
      return [left, refusalBy(limit, key, 'spending_limit', seconds)]
    })
    return [
      [has('ignores-max-credits') ? Infinity : maxCredits, refusal('over_max_credits')],
      [balanceOf(key), refusal('low_balance')],
      [daily - (spent.get(key.token) ?? 0), refusal('daily_limit')],
      ...ofLimits,
    ]
  }

  async function pay(tool, key, { rows = 1, maxCredits = Infinity }) {
    const price = kept.tools[tool].paid.price ?? (has('asks-one-more') ? rows + 1 : undefined)
    if (has('turns-after-two-calls') && ++paidCalls === 3) uses.clear()
    const bounds = boundsOn(tool, key, maxCredits)
    const [, refused] = bounds.find(([left]) => left < (price ?? 1)) ?? []
    if (refused && has('charges-refusals')) add(spent, key.account, 1)
    if (refused) throw refused
    const budget = Math.min(...bounds.map(([left]) => left))
    if (!price && rows > budget && has('crashes-over-budget')) throw refusal('internal')
    const credits = price ?? (has('charges-what-it-held') ? budget : Math.min(rows, budget))
    if (has('checks-before-it-holds')) await sleep(150)
    for (const id of [key.account, key.token]) add(spent, id, credits)
    for (const limit of limitsOn('credits', tool)) usesOf(limit, key).push({ at: Date.now(), amount: credits })
    return { output: {}, charge: { credits: has('tells-another-charge') ? credits + 1 : credits } }
  }

  async function work(tool, input, key, requestId) {
    if (input.rows !== undefined && !(Number.isInteger(input.rows) && input.rows > 0))
      throw refusal('invalid_arguments')
    if (tool === 'get_credits') return { output: { balance: balanceOf(key) } }
    if (tool === 'render') return sleep(workMs, { output: {} })
    const name = `${key.account}/${input.idempotencyKey ?? requestId}`
    if (replays.has(name) && !has('charges-replays')) return replays.get(name)
    const { output, charge } = await pay(tool, key, input)
    replays.set(name, { output, charge: { ...charge, requestId: has('tells-another-id') ? 'other' : requestId } })
    return replays.get(name)
  }

  return async function call(tool, input, key, requestId) {
    const limits = limitsOn('running', tool)
    const isFull = (limit) => (running.get(idOf(limit, key)) ?? 0) >= maxOf(limit, key)
    while (has('queues-calls') && limits.some(isFull)) await sleep(5)
    const full = limits.find(isFull)
    if (full) throw refusalBy(full, key, 'too_many_running', has('tells-a-short-wait') ? 1 : 2)
    if (has('looks-before-it-sits')) await sleep(100)
    const count = (amount) => limits.map((limit) => add(running, idOf(limit, key), amount))
    count(1)
    const result = await work(tool, input, key, requestId).catch((error) => error)
    const isFailure = result instanceof Error
    if (has('frees-places-late')) setTimeout(count, 40, -1)
    else if (!has(isFailure ? 'keeps-places-of-failures' : 'keeps-places')) count(-1)
    if (isFailure) throw result
    return result
  }
}
