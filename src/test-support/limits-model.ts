// What the limits page promises, written as plainly as it can be. It reads a limit as the spec has it, and shares no
// code with admission. Times are whole seconds.

const SECONDS = { minute: 60, hour: 3600, day: 86_400 }
export const SEAT_LEASE = 10

const windowOf = ({ window, period }) => (window ? Number.parseInt(window, 10) : SECONDS[period])
const onPlan = (amount, plan) => (typeof amount === 'object' ? (amount[plan] ?? amount.default) : amount)
const sum = (uses) => uses.reduce((total, { amount }) => total + amount, 0)

function spanStart(limit, now) {
  if (limit.period !== 'month') return now - (now % windowOf(limit))
  const date = new Date(now * 1000)
  return Date.UTC(date.getUTCFullYear(), date.getUTCMonth()) / 1000
}

/** One limit, for one key, user, account or address. */
class Counter {
  uses = []
  /** Of a bucket: its missing tokens, times the window so that it stays a whole number. */
  missing = { scaled: 0, at: 0 }

  constructor(limit) {
    this.limit = limit
  }

  scaledMissing(now, { max }) {
    return Math.max(0, this.missing.scaled - (now - this.missing.at) * max)
  }

  used(now, terms) {
    const { limit, uses } = this
    if (limit.counts === 'running') return sum(uses.filter(({ at, ended }) => !ended && at > now - SEAT_LEASE))
    if (limit.algorithm === 'bucket') return Math.ceil(this.scaledMissing(now, terms) / windowOf(limit))
    if (limit.period || limit.algorithm === 'fixed') return sum(uses.filter(({ at }) => at >= spanStart(limit, now)))
    return sum(uses.filter(({ at }) => at > now - windowOf(limit)))
  }

  take(now, terms, amount) {
    if (this.limit.algorithm === 'bucket' && terms.max > 0) {
      const window = windowOf(this.limit)
      const scaled = Math.min(this.scaledMissing(now, terms) + amount * window, terms.capacity * window)
      this.missing = { scaled, at: now }
    }
    const use = { at: now, amount }
    this.uses.push(use)
    return use
  }

  /** The first second at which there is room. */
  wait(now, terms, need) {
    let [tooSoon, enough] = [0, 32 * SECONDS.day]
    while (enough - tooSoon > 1) {
      const middle = Math.floor((tooSoon + enough) / 2)
      if (this.used(now + middle, terms) + need <= terms.capacity) enough = middle
      else tooSoon = middle
    }
    return enough
  }
}

function termsOf(limit, { plan, ownLimits }) {
  const ofPlan = onPlan(limit.max, plan)
  const isOwn = limit.per !== 'ip' && limit.name in ownLimits
  const max = (isOwn ? ownLimits[limit.name] : ofPlan) ?? 'unlimited'
  if (max === 'unlimited') return { max: Infinity, capacity: Infinity }
  return { max, capacity: limit.burst && ofPlan > 0 ? Math.ceil((limit.burst * max) / ofPlan) : max }
}

function subjectOf({ per }, { key, user, account, address }) {
  return { key, user: user === null ? key : `${account} ${user}`, account, ip: address }[per]
}

const isOnTraffic = ({ counts }) => counts === 'requests' || counts === 'messages'
const isEnforced = ({ limit }) => limit.enforce !== false
const isOverHttp = ({ limit }) => limit.refusal === 'http'

export class LimitsModel {
  counters = new Map()

  constructor(limits) {
    this.limits = limits
  }

  /** Every limit, as it stands for a caller. */
  budgetsOf(caller) {
    return this.limits.map((limit) => {
      const id = `${subjectOf(limit, caller)} ${limit.name}`
      if (!this.counters.has(id)) this.counters.set(id, new Counter(limit))
      return { limit, terms: termsOf(limit, caller), counter: this.counters.get(id) }
    })
  }

  /**
   * `tools` has a name for each call, and null for any other message. Each message's outcome is `ok`, or
   * `{ reason, limits }`, where `limits` has the wait for each limit that stands in the way.
   */
  admit(now, caller, tools) {
    const budgets = this.budgetsOf(caller)
    const onTraffic = budgets.filter(({ limit }) => isOnTraffic(limit))
    const under = (tool) => budgets.filter(({ limit }) => limit.tools?.includes(tool))
    const result = { outcomes: tools.map(() => 'ok'), over: [], seats: new Map() }
    const refuseAll = (refusal, isHttp) => Object.assign(result, { outcomes: tools.map(() => refusal), isHttp })
    const refusal = (reason, some, wait = () => undefined) => ({
      reason,
      limits: Object.fromEntries(some.map((budget) => [budget.limit.name, wait(budget)])),
    })
    const closedAmong = (some) => some.find((budget) => isEnforced(budget) && budget.terms.max === 0)

    const closed = closedAmong(onTraffic)
    if (closed) return refuseAll(refusal('closed', [closed]), isOverHttp(closed))
    const closedFor = tools.map((tool) => closedAmong(under(tool)))
    const closesAll = closedFor.find((budget) => budget && isOverHttp(budget))
    if (closesAll) return refuseAll(refusal('closed', [closesAll]), true)

    const open = tools.filter((_, index) => !closedFor[index])
    function need({ limit }) {
      if (isOnTraffic(limit)) return limit.counts === 'requests' ? 1 : tools.length
      const calls = open.filter((tool) => limit.tools.includes(tool)).length
      return limit.counts === 'running' ? Math.min(calls, 1) : calls
    }
    const lacksRoom = ({ counter, terms }, amount) => counter.used(now, terms) + amount > terms.capacity
    const gate = budgets.filter((it) => isEnforced(it) && need(it) > 0 && (isOnTraffic(it.limit) || isOverHttp(it)))
    const tooSmall = gate.filter((budget) => need(budget) > budget.terms.capacity)
    if (tooSmall.length > 0) return refuseAll(refusal('oversized', tooSmall), true)
    const full = gate.filter((budget) => lacksRoom(budget, need(budget)))
    const waitFor = (amount) => (budget) => () => budget.counter.wait(now, budget.terms, amount ?? need(budget))
    if (full.length > 0) return refuseAll(refusal('full', full, waitFor()), full.some(isOverHttp))

    function take(budget, amount) {
      const { limit, terms, counter } = budget
      if (terms.max === Infinity && (limit.counts === 'running' || limit.algorithm === 'bucket')) return
      if (lacksRoom(budget, amount)) result.over.push(limit.name)
      const use = counter.take(now, terms, amount)
      if (limit.counts === 'running') result.seats.set(limit.name, use)
    }
    for (const budget of onTraffic) take(budget, need(budget))
    result.outcomes = tools.map((tool, index) => {
      if (closedFor[index]) return refusal('closed', [closedFor[index]])
      const needed = under(tool).filter(({ limit }) => !result.seats.has(limit.name))
      const inTheWay = needed.filter((budget) => isEnforced(budget) && lacksRoom(budget, 1))
      if (inTheWay.length > 0) return refusal('full', inTheWay, waitFor(1))
      for (const budget of needed) take(budget, 1)
      return 'ok'
    })
    return result
  }

  /** The room that each enforced limit has left. */
  remaining(now, caller) {
    const limited = this.budgetsOf(caller).filter((budget) => isEnforced(budget) && budget.terms.max < Infinity)
    return Object.fromEntries(
      limited.map(({ limit, terms, counter }) => [limit.name, Math.max(0, terms.capacity - counter.used(now, terms))]),
    )
  }
}
