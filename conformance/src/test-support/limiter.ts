const UNITS = { ms: 1, s: 1000, m: 60_000 }

function windowOf({ window, period }) {
  if (period) return Number.POSITIVE_INFINITY
  const [, amount, unit] = /(\d+)(\w+)/.exec(window)
  return amount * UNITS[unit]
}

function untilReset(period) {
  const next = new Date()
  if (period === 'month') next.setUTCMonth(next.getUTCMonth() + 1, 1)
  return next.setUTCHours(period === 'day' ? 24 : 0, 0, 0, 0) - Date.now()
}

/** Each keeps its state in `meter`, and gives the wait in milliseconds until `amount` fits. */
const ALGORITHMS = {
  sliding(meter, max, amount, span, now) {
    meter.uses = meter.uses.filter((at) => at > now - span)
    const excess = meter.uses.length + amount - max
    return excess > 0 ? (meter.uses[excess - 1] ?? now) + span - now : 0
  },
  fixed(meter, max, amount, span, now) {
    const start = now - (now % span)
    meter.uses = meter.uses.filter((at) => at >= start)
    return meter.uses.length + amount > max ? start + span - now : 0
  },
  bucket(meter, max, amount, span, now) {
    const refill = ((now - (meter.at ?? now)) * max) / span
    meter.level = Math.min(max, (meter.level ?? max) - meter.uses.splice(0).length + refill)
    meter.at = now
    return meter.level < amount ? ((amount - meter.level) * span) / max : 0
  },
}

/** Enforces limits that are written in the contract's words, sharing no code with the kit. */
export function createLimiter(limits, tools, has) {
  const meters = new Map()

  function amountOf(limit, { messages = 0, tool, exchange }) {
    if (limit.counts === 'requests') return Math.min(1, messages)
    if (limit.counts === 'messages') return messages
    if (limit.counts === 'key-exchanges') return exchange ? 1 : 0
    const chosen = (limit.tools?.includes(tool) ?? true) && (limit.kind ?? tools[tool]?.kind) === tools[tool]?.kind
    return tool && chosen && !limit.except?.includes(tool) ? 1 : 0
  }

  /** Gives the limit that refuses, and the seconds to wait; or counts the use and gives nothing. */
  return async function admit(who, use) {
    const charges = []
    for (const [name, limit] of Object.entries(limits)) {
      const max = typeof limit.max === 'number' ? limit.max : limit.max[who.plan]
      const amount = amountOf(limit, use)
      if (amount === 0 || typeof max !== 'number') continue
      const holder = { key: who.token, user: `${who.account}/${who.user}`, account: who.account, ip: who.ip }[limit.per]
      const id = `${name}/${holder}/${has('limits-per-instance') ? who.instance : ''}`
      if (!meters.has(id)) meters.set(id, { uses: [] })
      const wait = ALGORITHMS[limit.algorithm ?? 'sliding'](meters.get(id), max, amount, windowOf(limit), Date.now())
      if (wait > 0) return { limit, seconds: Math.ceil((limit.period ? untilReset(limit.period) : wait) / 1000) }
      charges.push([meters.get(id), amount])
    }
    if (has('racy-limits')) await new Promise((resolve) => setTimeout(resolve, 60))
    for (const [meter, amount] of charges) meter.uses.push(...Array(amount).fill(Date.now()))
    return undefined
  }
}
