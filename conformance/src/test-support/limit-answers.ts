// What the notes server says of its limits, where its contract promises sentences or headers.
export const LIMIT_WORDS = {
  errorCodes: true,
  sentences: {
    rate_limited: 'The plan {plan} has {max} in a while.',
    quota_exceeded: 'The quota of {max} is used up.',
    not_in_plan: 'The plan {plan} has none.',
  },
  phrases: { burst: 'Bursts reach {burst}.', upgrade: 'See {upgradeUrl}' },
}

/** Undefined where the contract has no such sentence. */
export function wordedRefusal({ name, limit, max, burst, seconds }, { plan }, contract, has) {
  const isQuota = limit.period && limit.period !== 'minute' && !has('calls-a-quota-a-rate')
  const code = max === 0 ? 'not_in_plan' : isQuota ? 'quota_exceeded' : 'rate_limited'
  if (!contract.phrases?.upgrade) return undefined
  const hasMore = typeof limit.max === 'number' || contract.plans.some((other) => !(limit.max[other] <= max))
  const upgradeUrl = hasMore || has('links-the-top-plan') ? limit.upgradeUrl : undefined
  const values = {
    max: has('names-another-max') ? max + 1 : max,
    plan: has('names-another-plan') ? 'gold' : plan,
    burst,
    upgradeUrl,
  }
  const parts = [
    contract.sentences[code],
    burst !== max && !has('keeps-quiet-on-bursts') && contract.phrases.burst,
    upgradeUrl && !has('links-only-in-data') && contract.phrases.upgrade,
  ]
  const words = parts
    .filter(Boolean)
    .join(' ')
    .replace(/\{(\w+)\}/g, (_, key) => values[key])
  return { words, data: { code, limit: name, retryAfter: seconds, upgradeUrl } }
}

export function rateLimitHeaders(standings, has, isForeign) {
  const named = standings.filter(({ limit }) => limit.counts !== 'key-exchanges')
  const quoted = (name) => (has('unquoted-policies') ? name : `"${name}"`)
  const policies = named.map(({ name, max, burst, span }) => {
    const window = has('windows-in-ms') ? span : span / 1000
    return `${quoted(name)};q=${max};w=${window}${burst === max ? '' : `;lintel-burst=${burst}`}`
  })
  const states = named.map(({ name, max, left, span, waitFor }) => {
    const remaining = has('counts-down-late') && left > 0 ? left + 1 : has('counts-down-fast') ? left >> 1 : left
    const wait = has('resets-at-once') ? 1 : Math.min(span, waitFor(left + 1)) / 1000
    const seconds = isForeign && has('another-t-for-foreign-ids') ? 1 : Math.ceil(wait)
    const hasWait = max > 0 && !(isForeign && has('no-t-for-foreign-ids'))
    return `${quoted(name)};r=${remaining}${hasWait ? `;t=${seconds}` : ''}`
  })
  return named.length > 0 ? { 'ratelimit-policy': policies.join(', '), ratelimit: states.join(', ') } : {}
}
