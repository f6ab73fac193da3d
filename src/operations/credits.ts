import type { Row } from 'postgres'
import type { Definition } from '../definition/definition.js'
import { allowanceRuleOf, renewAllowance } from '../store/allowance.js'
import { readAsset } from '../store/assets.js'
import { LintelError } from '../store/errors.js'
import { release } from '../store/functions.js'
import { isoMilliseconds } from '../store/precise-date.js'
import { Session } from '../store/session.js'
import { type AccountRef, accountIdOf } from './account-lookup.js'
import { entriesOfRequest, type RequestSearch, type WithAccount } from './by-request.js'
import { checkedText, checkedWholeNumber, invalid, optional } from './input.js'
import { assertOptions, type OptionRules } from './options.js'
import { type Page, readEntries } from './paging.js'
import type { Store } from './store.js'

export interface LedgerEntry {
  id: number
  at: string
  /** `allowance` gives what a plan includes, and `expiry` takes back what is left of that. */
  kind: 'grant' | 'spend' | 'adjustment' | 'call' | 'allowance' | 'expiry'
  /** Negative when credits were spent. */
  amount: number
  /** After this entry. */
  balance: number
  keyId: string | null
  tool: string | null
  requestId: string | null
  note: string | null
}

export interface EntryOptions {
  /** With the same key, the entry is made once however often it is asked for. */
  idempotencyKey?: string
  note?: string
}

export interface Reconciliation {
  ok: boolean
  accounts: number
  entries: number
  problems: { account: string; problem: string }[]
}

export interface Credits {
  grant(account: AccountRef, credits: number, options?: EntryOptions): Promise<LedgerEntry>
  /** Takes the allowance first, as a call does. Rejects with the code `low_balance` rather than touch what running calls hold. */
  spend(account: AccountRef, credits: number, options?: EntryOptions): Promise<LedgerEntry>
  history(account: AccountRef, page?: Page): Promise<LedgerEntry[]>
  verify(): Promise<Reconciliation>
  /** The charges of one request. */
  find(requestId: string, search?: RequestSearch): Promise<WithAccount<LedgerEntry>[]>
}

const ENTRY: OptionRules<EntryOptions> = { idempotencyKey: null, note: null }
const TIMEOUT_MS = 30_000

const inWords = (credits: number): string => `${credits} ${credits === 1 ? 'credit' : 'credits'}`

function toEntry(row: Row): LedgerEntry {
  return {
    id: Number(row.id),
    at: isoMilliseconds(row.at),
    kind: row.kind,
    amount: Number(row.amount),
    balance: Number(row.balance),
    keyId: row.key_id,
    tool: row.tool,
    requestId: row.request_id,
    note: row.note,
  }
}

interface Funds {
  balance: number
  /** The balance without its allowance. */
  bought: number
  held: number
}

async function lockBalance(session: Session, definition: Definition, accountId: string): Promise<Funds> {
  await session.asOwner((sql) => sql`select from lintel.balances where account_id = ${accountId} for no key update`)
  await session.asOwner((sql) => sql`select ${release(sql)}.end_expired_holds(${accountId})`)
  await session.asOwner(
    (sql) => sql`select ${release(sql)}.renew_allowance(${accountId}, ${allowanceRuleOf(definition)}::text::jsonb)`,
  )
  const [funds] = await session.asOwner<Funds>(
    (sql) => sql`
      select status.balance::float8, (status.balance - allowance)::float8 as bought, held::float8
      from ${release(sql)}.credit_status(${accountId}, null, null, '-infinity') status, lintel.balances
      where account_id = ${accountId}`,
  )
  if (!funds) throw new LintelError('not_found', 'The account was removed meanwhile.')
  return funds
}

async function append(
  session: Session,
  entry: {
    account_id: string
    kind: LedgerEntry['kind']
    amount: number
    note?: string | null
    idempotency_key?: string | null
  },
  { balance, held }: Funds,
): Promise<LedgerEntry> {
  if (entry.amount < 0 && balance + entry.amount < held) {
    const holds = held > 0 ? `, of which running calls hold ${held}` : ''
    throw new LintelError('low_balance', `Cannot take ${inWords(-entry.amount)}: the balance is ${balance}${holds}.`)
  }
  if (!Number.isSafeInteger(balance + entry.amount)) throw invalid(`A balance cannot pass ${Number.MAX_SAFE_INTEGER}.`)
  const [row] = await session.asOwner((sql) => sql`insert into lintel.ledger ${sql(entry)} returning *`)
  return toEntry(row as Row)
}

/** Brings the bought credits to `target`, within the session's transaction. An allowance comes on top, and stays. */
export async function adjustBalance(
  session: Session,
  definition: Definition,
  accountId: string,
  kind: 'grant' | 'adjustment',
  target: number,
): Promise<void> {
  const funds = await lockBalance(session, definition, accountId)
  const amount = target - funds.bought
  if (amount !== 0) await append(session, { account_id: accountId, kind, amount }, funds)
}

export function creditOperations({ database, service }: Store): Credits {
  const { definition } = service
  const { sql, guard } = database

  async function post(
    kind: 'grant' | 'spend',
    account: AccountRef,
    credits: number,
    options: EntryOptions,
  ): Promise<LedgerEntry> {
    assertOptions(options, ENTRY)
    const amount = checkedWholeNumber('The number of credits', credits, 1) * (kind === 'grant' ? 1 : -1)
    const key = optional(options.idempotencyKey, (text) => checkedText('idempotencyKey', text)) ?? null
    const note = optional(options.note, (text) => checkedText('A note', text)) ?? null
    const accountId = await accountIdOf(database, account)
    const session = new Session(database, { accountId, user: null }, TIMEOUT_MS)
    session.allowWrites()
    try {
      const funds = await lockBalance(session, definition, accountId)
      const [earlier] = await session.asOwner(
        (sql) => sql`select * from lintel.ledger where account_id = ${accountId} and idempotency_key = ${key}`,
      )
      const entry = earlier
        ? toEntry(earlier)
        : await append(session, { account_id: accountId, kind, amount, note, idempotency_key: key }, funds)
      if (entry.amount !== amount) {
        throw new LintelError(
          'conflict',
          `That idempotency key was used for a ${entry.kind} of ${inWords(Math.abs(entry.amount))}.`,
        )
      }
      await session.commit()
      return entry
    } finally {
      session.close()
    }
  }

  return {
    grant: (account, credits, options = {}) => post('grant', account, credits, options),
    spend: (account, credits, options = {}) => post('spend', account, credits, options),
    async history(account, page = {}) {
      if (definition.credits) await renewAllowance(database, definition, await accountIdOf(database, account))
      return (await readEntries(database, 'ledger', account, page)).map(toEntry)
    },
    async verify() {
      const [found] = await guard(sql.unsafe<Omit<Reconciliation, 'ok'>[]>(readAsset('operations/reconcile.sql')))
      const { accounts, entries, problems } = found as Reconciliation
      return { ok: problems.length === 0, accounts, entries, problems }
    },
    async find(requestId, search = {}) {
      const rows = await entriesOfRequest(database, 'ledger', requestId, search)
      return rows.map((row) => ({ account: row.account, ...toEntry(row) }))
    },
  }
}
