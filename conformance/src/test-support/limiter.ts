const UNITS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 }
const PERIODS = { minute: UNITS.m, hour: UNITS.h, day: 24 * UNITS.h }

export function spanOf({ window, period }) {
  if (period) return PERIODS[period] ?? 31 * PERIODS.day
  const [, amount, unit] = /(\d+)(\w+)/.exec(window)
  return amount * UNITS[unit]
}

function counter(meter, { max }, start, end, now) {
  meter.uses = meter.uses.filter((at) => at >= start)
  return { left: max - meter.uses.length, waitFor: () => end - now }
}

/** Each keeps its state in `meter`, and gives what is left and the milliseconds until more than that is. */
const ALGORITHMS = {
  sliding(meter, { max, span }, now) {
    meter.uses = meter.uses.filter((at) => at > now - span)
    const left = max - meter.uses.length
    return { left, waitFor: (amount) => (meter.uses[amount - left - 1] ?? now) + span - now }
  },
  fixed: (meter, terms, now) =>
    counter(meter, terms, now - (now % terms.span), now - (now % terms.span) + terms.span, now),
  month(meter, terms, now) {
    const start = (ahead) => Date.UTC(new Date(now).getUTCFullYear(), new Date(now).getUTCMonth() + ahead)
    return counter(meter, terms, start(0), start(1), now)
  },
  /** As express-rate-limit has it: a window begins with the first request after the last one. */
  anchored(meter, terms, now) {
    if (!(now < meter.start + terms.span)) meter.start = now
    return counter(meter, terms, meter.start, meter.start + terms.span, now)
  },
  /** A bucket that gains a whole window's worth at once. */
  stepped: (meter, terms, now) => ALGORITHMS.bucket(meter, terms, now - (now % terms.span)),
  bucket(meter, { max, burst, span }, now) {
    const refill = ((now - (meter.at ?? now)) * max) / span
    meter.level = Math.min(burst, (meter.level ?? burst) - meter.uses.splice(0).length + refill)
    meter.at = now
    return { left: Math.floor(meter.level), waitFor: (amount) => ((amount - meter.level) * span) / max }
  },
}

const algorithmOf = ({ period, algorithm = 'sliding' }) => (period === 'month' ? 'month' : period ? 'fixed' : algorithm)
const onPlan = (amount, plan) => (typeof amount === 'object' ? amount[plan] : amount)

/** Enforces limits that are written in the contract's words, sharing no code with the kit. */
export function createLimiter(limits, tools, has, now = () => Date.now()) {
  const meters = new Map()

  function amountOf(limit, { messages = 0, tool, exchange }) {
    if (limit.counts === 'requests') return Math.min(1, messages)
    if (limit.counts === 'messages') return messages
    if (limit.counts === 'key-exchanges') return exchange ? 1 : 0
    const chosen = (limit.tools?.includes(tool) ?? true) && (limit.kind ?? tools[tool]?.kind) === tools[tool]?.kind
    return tool && chosen && !limit.except?.includes(tool) ? 1 : 0
  }

  /** How each enforced limit with a number stands for this caller. */
  function standings(who) {
    return Object.entries(limits).flatMap(([name, limit]) => {
      const max = onPlan(limit.max, who.plan)
      if (typeof max !== 'number' || limit.enforce === false) return []
      const holder = { key: who.token, user: `${who.account}/${who.user}`, account: who.account, ip: who.ip }[limit.per]
      const id = `${name}/${holder}/${has('limits-per-instance') ? who.instance : ''}`
      if (!meters.has(id)) meters.set(id, { uses: [] })
      const terms = { max, burst: (max && onPlan(limit.burst, who.plan)) ?? max, span: spanOf(limit) }
      const meter = meters.get(id)
      return { name, limit, meter, ...terms, ...ALGORITHMS[algorithmOf(limit)](meter, terms, now()) }
    })
  }

  /** Gives the standing of the limit that refuses, with the seconds to wait; or counts the use and gives nothing. */
  async function admit(who, use) {
    const charges = standings(who).map((standing) => [standing, amountOf(standing.limit, use)])
    const [full, needed] = charges.find(([{ left }, amount]) => amount > 0 && amount > left) ?? []
    if (full && has('counts-refusals')) full.meter.uses.push(now())
    if (full) return { ...full, seconds: full.max === 0 ? undefined : Math.ceil(full.waitFor(needed) / 1000) }
    if (has('racy-limits')) await new Promise((resolve) => setTimeout(resolve, 60))
    for (const [{ meter }, amount] of charges) meter.uses.push(...Array(amount).fill(now()))
    return undefined
  }

  return { admit, standings }
}
