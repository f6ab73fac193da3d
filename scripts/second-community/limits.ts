// Sliding windows. A budget belongs to whatever it limits, so it is dropped with its key or its set.
import { type Contract, type Limit, milliseconds } from './contract.js'
import { Refusal } from './refusal.js'

/** For each limit's name, the times of the uses that are still in its window. */
export type Budget = Map<string, number[]>

/** What is known of one address: its budget, and when each key was last accepted from it. */
export interface Address {
  budget: Budget
  accepted: Map<string, number>
}

function spend(name: string, limit: Limit, budget: Budget): void {
  const now = performance.now()
  const window = milliseconds(limit.window)
  const uses = (budget.get(name) ?? []).filter((time) => time > now - window)
  if (uses.length < limit.max) {
    budget.set(name, [...uses, now])
    return
  }
  const retryAfter = Math.ceil(((uses[0] ?? now) + window - now) / 1000)
  const { max, counts, per } = limit
  const values = { limit: name, max, counts, per, window: limit.window, wait: `${retryAfter}s` }
  throw new Refusal('rate_limited', values, { retryAfter, limit: name })
}

export function countCall(contract: Contract, budget: Budget, kind: string): void {
  for (const [name, limit] of Object.entries(contract.limits)) {
    if (limit.counts === 'calls' && limit.kind === kind) spend(name, limit, budget)
  }
}

export function countExchange(contract: Contract, address: Address, token: string, live: boolean): void {
  const now = performance.now()
  const last = live ? address.accepted.get(token) : undefined
  for (const [name, limit] of Object.entries(contract.limits)) {
    if (limit.counts !== 'key-exchanges') continue
    if (last === undefined || now - last > milliseconds(limit.remember ?? '0s')) spend(name, limit, address.budget)
  }
  if (live) address.accepted.set(token, now)
}
