import type { Sql } from 'postgres'
import { eventually } from '../../scripts/lib/wait.js'
import type { Deployment } from './deployment.js'
import type { Books } from './evidence.js'

/** A rollback that nobody waits for, or the call of a client that hung up, may still be on its way. */
export const SETTLE_MS = 2000
/** Instances sweep every 30 s. */
const SWEEP_PATIENCE_MS = 35_000

async function countOpenTransactions(sql: Sql): Promise<number> {
  const open = await sql`select from pg_stat_activity where state like 'idle in transaction%'`
  return open.count
}

async function reconcile(deployment: Deployment): Promise<Books['problems']> {
  const { stdout, stderr } = await deployment.lintel('credits', 'verify', '--json')
  const problems = stdout ? JSON.parse(stdout).problems : undefined
  return problems ?? [{ account: 'all', problem: `credits verify did not run: ${stdout}${stderr}` }]
}

/** How far to see the holds of dead calls through: to a due date within their lifetime, to that date, or to the sweep. */
export type HoldsUntil = 'due' | 'expired' | 'swept'

async function findOverdueHolds(sql: Sql, lifetimeMs: number, until: HoldsUntil): Promise<Books['holds']> {
  // The first release kept its functions beside its tables.
  const [functions] = await sql`select value from lintel.settings where name = 'functions'`
  const release = sql(functions?.value ?? 'lintel')
  const isOverdue = {
    due: sql`expires_at > now() + ${lifetimeMs} * interval '1 ms'`,
    expired: sql`(select held from ${release}.credit_status(account_id, key_id, lintel.today())) > 0`,
    swept: sql`true`,
  }
  const read = (): Promise<Books['holds']> =>
    sql<Books['holds']>`select request_id as "requestId" from lintel.holds where ${isOverdue[until]}`
  const patienceMs = { due: 0, expired: lifetimeMs, swept: lifetimeMs + SWEEP_PATIENCE_MS }
  await eventually(async () => {
    // The sweep leaves an expired hold for some minutes, which this lets pass.
    if (until === 'swept')
      await sql`update lintel.holds set expires_at = now() - interval '6 minutes' where expires_at < now()`
    return (await read()).length === 0
  }, patienceMs[until])
  return read()
}

/** For when no load runs. */
export async function readBooks(deployment: Deployment, holdLifetimeMs: number, until: HoldsUntil): Promise<Books> {
  const { sql } = deployment
  const problems = reconcile(deployment)
  // Before the holds expire: by then the database itself would have ended a forgotten transaction.
  const isSettled = await eventually(async () => (await countOpenTransactions(sql)) === 0, SETTLE_MS)
  const openTransactions = isSettled ? 0 : await countOpenTransactions(sql)

  const holds = await findOverdueHolds(sql, holdLifetimeMs, until)

  return sql.begin('isolation level repeatable read', async (snapshot) => ({
    notes: await snapshot<Books['notes']>`
      select id, text as tag, request_id as "requestId", price from notes where request_id is not null`,
    charges: await snapshot<Books['charges']>`
      select account_id as "accountId", key_id as "keyId", request_id as "requestId", -amount::integer as credits
      from lintel.ledger where kind = 'call'`,
    balances: await snapshot<Books['balances']>`
      select account_id as "accountId", min(balance)::float8 as lowest, (
        select coalesce(sum(amount), 0)::float8 from lintel.ledger where account_id = seen.account_id and kind = 'allowance'
      ) as allowances
      from (select account_id, balance from lintel.ledger union all select account_id, balance from lintel.balances) seen
      group by account_id`,
    holds,
    openTransactions,
    problems: await problems,
  }))
}
