// A command reads the spec, but not the overlay that the server may run with. So a server leaves word of its limits.
import type { Definition } from '../definition/definition.js'
import { planInForce } from '../runtime/tools.js'
import type { Database } from '../store/database.js'
import { readSetting, writeSetting } from '../store/settings.js'
import type { Store } from './store.js'

export type LimitRules = Pick<Definition, 'limits' | 'plans'>

const SETTING = 'limits'

export function recordServedLimits(database: Database, { specHash, limits, plans }: Definition): Promise<void> {
  return writeSetting(database, SETTING, JSON.stringify({ specHash, limits, plans }))
}

/** A server's own. Anywhere else, those of the server that started last, if it was given the same spec. */
export async function limitsInForce({ database, service: { definition }, publicUrl }: Store): Promise<LimitRules> {
  const isServer = publicUrl !== undefined
  const recorded = isServer ? undefined : await readSetting(database, SETTING)
  const served = recorded && JSON.parse(recorded)
  return served?.specHash === definition.specHash ? served : definition
}

export async function planOf({ sql, guard }: Database, rules: LimitRules, accountId: string): Promise<string | null> {
  const [account] = await guard(sql`select plan from lintel.accounts where id = ${accountId}`)
  return planInForce(account?.plan ?? null, rules)
}
