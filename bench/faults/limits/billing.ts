import { assertSucceeded } from '../builds.js'
import type { Deployment } from '../deployment.js'
import type { Billing, Entry } from './evidence.js'

/** The database's clock may be days ahead of the command's. */
const ALL_TIME = ['--since', '2000-01-01', '--until', '2200-01-01']

/** For when no load runs. */
export async function readBilling(deployment: Deployment): Promise<Billing> {
  const usage = JSON.parse(assertSucceeded(await deployment.lintel('usage', ...ALL_TIME, '--json')))
  const ledger = await deployment.sql<Entry[]>`
    select
      replace(name, 'account-', '')::integer as account, kind, amount::float8, balance::float8,
      date_part('epoch', at) * 1000 as at, tool, request_id as "requestId"
    from lintel.ledger join lintel.accounts on accounts.id = account_id
    order by ledger.id`
  return { ledger, usage }
}
