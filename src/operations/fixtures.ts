import { randomUUID } from 'node:crypto'
import { forgetUses } from '../store/fixture-sets.js'
import { accountIdOf } from './account-lookup.js'
import { type FixtureKeys, fixtureKeyOperations } from './fixture-keys.js'
import { invalid } from './input.js'
import type { Store } from './store.js'

/** Marks the accounts that `lintel fixtures` made, which are the only ones that it resets or removes. */
export const FIXTURE_PREFIX = 'lintel-fixtures/'

/** For the test accounts of a set that was made over HTTP, and those of `lintel/testing`. */
export const newFixtureId = (): string => `lintel-fixture-${randomUUID()}`

export const isFixtureId = (externalId: string): boolean => /^lintel-fixture(s\/|-)/.test(externalId)

export interface Fixtures extends FixtureKeys {
  /** Undoes what a kit run cannot: forgets the account's use of limits, daily ones too, and brings back the key that a hook revoked. */
  restore(externalId: string, keyName: string): Promise<void>
}

export function fixtureOperations(store: Store): Fixtures {
  const { database } = store
  const { sql, guard } = database
  return {
    ...fixtureKeyOperations(store),
    async restore(externalId, keyName) {
      if (!externalId.startsWith(FIXTURE_PREFIX)) throw invalid('Only a fixture account can be restored.')
      const id = await accountIdOf(database, { externalId })
      await guard(sql`update lintel.keys set revoked_at = null where account_id = ${id} and name = ${keyName}`)
      await forgetUses(database, id)
    },
  }
}
