import { randomBytes } from 'node:crypto'
import type { OpenAccount } from '../runtime/auth/authenticator.js'
import { LintelError } from '../store/errors.js'
import { LONGEST_TEXT } from '../store/plain-text.js'
import { findAccountId } from './account-lookup.js'
import { accountOperations } from './accounts.js'
import { isFixtureId } from './fixtures.js'
import type { Store } from './store.js'

function withEnding(name: string): string {
  const ending = `-${randomBytes(4).toString('hex')}`
  return name.slice(0, LONGEST_TEXT - ending.length).toWellFormed() + ending
}

/** Makes the accounts that the service's `authenticate` names. Only `externalId` says that two are the same. */
export function accountOpener(store: Store): OpenAccount {
  const accounts = accountOperations(store)
  const { plans } = store.service.definition

  return async ({ externalId, name, plan }) => {
    // A test token that outlives its account must not open one that nothing would ever remove.
    if (isFixtureId(externalId)) return
    const options = { externalId, plan: plan !== null && plans.includes(plan) ? plan : null }
    /** False if the name is another account's. */
    const open = (as: string): Promise<boolean> =>
      accounts.create(as, options).then(
        () => true,
        async (error) => {
          if (!(error instanceof LintelError && error.code === 'conflict')) throw error
          // Another request or instance may have made it just now.
          return (await findAccountId(store.database, { externalId })) !== undefined
        },
      )
    if (!(await open(name)) && !(await open(withEnding(name)))) throw new Error('The new account found no free name.')
  }
}
