import type { Definition } from '../definition/definition.js'
import type { LimitRule } from '../definition/limits.js'
import { suggest } from '../definition/suggest.js'
import { LintelError } from '../store/errors.js'
import { changeOwnTerms, type OwnLimit, type OwnTerms, readOwnTerms } from '../store/own-limits.js'
import { type AccountRef, accountIdOf } from './account-lookup.js'
import { checkedDate, checkedText, invalid, optional } from './input.js'
import { type AccountLimits, readAccountLimits } from './limit-status.js'
import { assertOptions, type OptionRules } from './options.js'
import { limitsInForce, planOf } from './served-limits.js'
import type { Store } from './store.js'

export interface OwnLimitOptions {
  /** When the plan's number holds again. Left out or null, that is never. */
  until?: Date | string | null
}

export interface Limits {
  /** Replaces what was set for that limit before, its end included. 0 is no access. */
  set(account: AccountRef, limit: string, max: number | 'unlimited', options?: OwnLimitOptions): Promise<OwnLimit>
  /** Resolves to what it took away. */
  unset(account: AccountRef, limit: string): Promise<OwnLimit>
  /** Each limit's number for the account, how much of it is used, and when there is more room. */
  show(account: AccountRef): Promise<AccountLimits>
}

/** As in a spec. */
const LARGEST_MAX = 2 ** 31 - 1
const MOST_OFFERED = 20
const MOST_KEYS_READ = 1000
const SET: OptionRules<OwnLimitOptions> = { until: 'for terms that never end' }

function checkedMax(max: unknown): OwnTerms['max'] {
  if (max === 'unlimited') return max
  if (typeof max === 'number' && Number.isInteger(max) && max >= 0 && max <= LARGEST_MAX) return max
  const given = typeof max === 'string' ? JSON.stringify(max) : String(max)
  throw invalid(`The max must be a whole number from 0 to ${LARGEST_MAX}, or "unlimited", not ${given}.`)
}

function checkedEnd(until: Date | string): string {
  const end = checkedDate('until', until)
  if (end.getTime() > Date.now()) return end.toISOString()
  throw invalid(`until must be in the future, and ${end.toISOString()} has passed. A day means its start, in UTC.`)
}

function assertSettable(name: string, limits: readonly LimitRule[]): void {
  const limit = limits.find((one) => one.name === name)
  if (limit?.per === 'ip') {
    throw invalid(`The limit ${name} counts by address, and accounts share addresses, so none can have its own.`)
  }
  if (limit) return
  const names = limits.map((one) => one.name)
  const more = names.length > MOST_OFFERED ? ' and more' : ''
  const offer =
    names.length > 0 ? `The spec has: ${names.slice(0, MOST_OFFERED).join(', ')}${more}.` : 'The spec declares none.'
  throw invalid([`There is no limit ${JSON.stringify(name)}.`, suggest(name, names), offer].filter(Boolean).join(' '))
}

/** A spec that has taken the code's name for an error of its own has no status for a limit of 0. */
function assertCanClose({ sentences, documents }: Definition): void {
  if (!Object.hasOwn(documents.contract.errors as object, 'not_in_plan')) return
  const rename = `Rename the spec's own error of that name ("${sentences.not_in_plan}") first.`
  throw invalid(`A limit of 0 refuses with the built-in code not_in_plan. ${rename}`)
}

export function limitOperations(store: Store): Limits {
  const { database } = store
  return {
    async set(account, limit, max, options = {}) {
      assertOptions(options, SET)
      const terms = { max: checkedMax(max), until: optional(options.until, checkedEnd) ?? null }
      const accountId = await accountIdOf(database, account)
      assertSettable(checkedText("A limit's name", limit), (await limitsInForce(store)).limits)
      if (terms.max === 0) assertCanClose(store.service.definition)
      await changeOwnTerms(database, accountId, limit, terms)
      return { limit, ...terms }
    },
    // The spec is not asked, since it may have lost the limit.
    async unset(account, limit) {
      const accountId = await accountIdOf(database, account)
      const earlier = await changeOwnTerms(database, accountId, checkedText("A limit's name", limit), null)
      if (earlier) return { limit, ...earlier }
      const others = [...(await readOwnTerms(database, accountId)).keys()]
      const offer = others.length > 0 ? `It has them for: ${others.join(', ')}.` : 'It has none for any limit.'
      throw new LintelError('not_found', `The account has no terms of its own for ${JSON.stringify(limit)}. ${offer}`)
    },
    async show(account) {
      const rules = await limitsInForce(store)
      const id = await accountIdOf(database, account)
      const asker = { account: { id, plan: await planOf(database, rules, id) }, user: null }
      return readAccountLimits(database, rules, asker, MOST_KEYS_READ)
    },
  }
}
