import { type AccountLimits, fullnessOf, type LimitStatus } from '../operations/limit-status.js'
import type { LimitUse } from '../operations/limit-use.js'
import { table } from './output.js'

const HOLDERS_SHOWN = 10
const STATES = { open: null, full: 'full', over: 'over', closed: 'no access' }

function sourceOf({ source, until, planMax }: LimitStatus): string {
  return source === 'plan' ? 'plan' : `own${until ? ` until ${until}` : ''} (plan: ${planMax})`
}

function usedOf({ max, burst }: LimitStatus, used: number | null): string | null {
  if (used === null) return null
  return max === 'unlimited' || max === 0 ? String(used) : `${used} of ${burst ?? max}`
}

function limitRow(status: LimitStatus): Record<string, string | null> {
  const state = [STATES[fullnessOf(status, status.used)], !status.enforced && 'not enforced'].filter(Boolean)
  return {
    limit: status.limit,
    per: status.per,
    'in force': status.description,
    from: sourceOf(status),
    used: usedOf(status, status.used),
    frees: status.freesAt,
    state: state.join(', ') || null,
  }
}

function holderRow(status: LimitStatus, { key, user, used, freesAt }: LimitUse): Record<string, string | null> {
  return {
    limit: status.limit,
    user,
    key: key?.id ?? null,
    name: key?.name ?? null,
    used: usedOf(status, used),
    frees: freesAt,
    state: STATES[fullnessOf(status, used)],
  }
}

function holdersText({ limits, partial }: AccountLimits): string | false {
  const rows = limits.flatMap((status) => status.holders.slice(0, HOLDERS_SHOWN).map((use) => holderRow(status, use)))
  const lines = [
    rows.length > 0 && `A limit per key or user shows its busiest above. These have used some:\n${table(rows, '')}`,
    limits.some(({ holders }) => holders.length > HOLDERS_SHOWN) &&
      `Those are the ${HOLDERS_SHOWN} busiest of each limit. --json has the others.`,
    partial && 'The account has too many keys to read them all. Those that called last were read.',
  ]
  return lines.filter(Boolean).join('\n')
}

function leftOverText({ leftOver }: AccountLimits): string | false {
  const advice =
    'The spec no longer has these limits for an account, so they do nothing. "lintel limits unset" removes one.'
  return (
    leftOver.length > 0 &&
    `${advice}\n${table(
      leftOver.map((own) => ({ ...own })),
      '',
    )}`
  )
}

export function limitsText(account: string, shown: AccountLimits): string {
  const { plan, limits } = shown
  const upgrades = limits.filter((status) => status.upgradeUrl && fullnessOf(status, status.used) !== 'open')
  const parts = [
    plan !== null && `${account} is on the plan ${plan}.`,
    table(limits.map(limitRow), 'The spec declares no limits.'),
    holdersText(shown),
    upgrades.map(({ limit, upgradeUrl }) => `To get more of ${limit}: ${upgradeUrl}`).join('\n'),
    leftOverText(shown),
  ]
  return parts.filter(Boolean).join('\n\n')
}
