import { randomUUID } from 'node:crypto'
import { type Fragment, PostgresError } from 'postgres'
import type { Account, Sql } from '../runtime/service.js'
import { handlersOf, planInForce } from '../runtime/tools.js'
import { type Allowance, allowanceRuleOf, balanceIn } from '../store/allowance.js'
import { LintelError } from '../store/errors.js'
import { release } from '../store/functions.js'
import { isoMilliseconds } from '../store/precise-date.js'
import { removeAccount } from '../store/removal.js'
import { Session } from '../store/session.js'
import { type AccountRef, accountIdOf, findAccountId } from './account-lookup.js'
import { adjustBalance } from './credits.js'
import { checkedChoice, checkedDate, checkedText, checkedWholeNumber, given, invalid, optional } from './input.js'
import { readByIndex } from './keyset.js'
import { createLink, type LinkOptions, type SignInLink } from './links.js'
import { assertOptions, type OptionRules } from './options.js'
import { checkedLimit } from './paging.js'
import type { Store } from './store.js'

export interface AccountRecord extends Account {
  verified: boolean
  balance: number
  /** Only in a service whose spec has one. */
  allowance?: Allowance<string>
  trialEndsAt: string | null
  createdAt: string
}

export interface AccountOptions {
  /** The balance, apart from any allowance. An update reaches it through a ledger entry. */
  credits?: number
  trialEndsAt?: Date | string | null
  verified?: boolean
  plan?: string | null
  externalId?: string | null
}

export interface Accounts {
  create(name: string, options?: AccountOptions): Promise<AccountRecord>
  update(account: AccountRef, changes: AccountOptions & { name?: string }): Promise<AccountRecord>
  /** Creates or updates by `externalId`, and is safe to repeat: `credits` count only when it creates. */
  upsert(account: AccountOptions & { externalId: string; name?: string }): Promise<AccountRecord>
  get(account: AccountRef): Promise<AccountRecord>
  /** By name: all of them, or `limit` of those whose names come `after` that one. */
  list(page?: { limit?: number; after?: string }): Promise<AccountRecord[]>
  /** A short-lived link that signs one browser in to Settings, once. */
  link(account: AccountRef, options?: LinkOptions): Promise<SignInLink>
  /** Deletes it with its keys, ledger, files and owned rows. */
  remove(account: AccountRef): Promise<void>
}

const HOOK_TIMEOUT_MS = 30_000

const NEW_ACCOUNT: OptionRules<AccountOptions> = {
  credits: null,
  trialEndsAt: 'for a new account to have no trial',
  verified: 'for a new account to be verified',
  plan: null,
  externalId: null,
}
const CHANGES: OptionRules<AccountOptions & { name: string }> = {
  ...NEW_ACCOUNT,
  name: null,
  trialEndsAt: null,
  verified: null,
}

function columnsOf({ service }: Store, options: AccountOptions & { name?: string }): Record<string, never> {
  if (options.verified !== undefined && typeof options.verified !== 'boolean')
    throw invalid('verified must be true or false.')
  if (options.credits !== undefined) checkedWholeNumber('credits', options.credits)
  return given({
    name: options.name === undefined ? undefined : checkedText('An account name', options.name),
    external_id: optional(options.externalId, (id) => checkedText('externalId', id)),
    plan: optional(options.plan, (plan) => checkedChoice('plan', plan, service.definition.plans)),
    trial_ends_at: optional(options.trialEndsAt, (date) => checkedDate("The trial's end", date)),
    verified: options.verified,
  })
}

function explainConflict(error: unknown): never {
  if (!(error instanceof PostgresError) || error.code !== '23505' || error.schema_name !== 'lintel') throw error
  const what = error.constraint_name === 'accounts_name_key' ? 'name' : 'externalId'
  throw new LintelError('conflict', `Another account has that ${what}. Choose another, or update that account.`)
}

async function read({ database, service }: Store, selection: Fragment): Promise<AccountRecord[]> {
  const { sql } = database
  const due = sql`${release(sql)}.allowance_due(id, ${allowanceRuleOf(service.definition)}::text::jsonb)`
  const rows = await readByIndex(database, sql`select *, to_json(${due}) as due from lintel.accounts ${selection}`)
  return rows.map((row) => ({
    id: row.id,
    name: row.name,
    externalId: row.external_id,
    plan: planInForce(row.plan, service.definition),
    verified: row.verified,
    ...balanceIn(row.due, (date) => date.toISOString()),
    trialEndsAt: row.trial_ends_at && isoMilliseconds(row.trial_ends_at),
    createdAt: isoMilliseconds(row.created_at),
  }))
}

/** `onInsert` runs in a new account's transaction, before the service hears of it. */
export function accountOperations(store: Store, onInsert?: (session: Session, id: string) => Promise<void>): Accounts {
  const { database, service } = store
  const get = async (account: AccountRef): Promise<AccountRecord> =>
    (await read(store, database.sql`where id = ${await accountIdOf(database, account)}`))[0] as AccountRecord

  async function inSession(id: string, work: (session: Session) => Promise<void>): Promise<AccountRecord> {
    const session = new Session(database, { accountId: id, user: null }, HOOK_TIMEOUT_MS)
    session.allowWrites()
    try {
      await work(session).catch(explainConflict)
      await session.commit()
    } finally {
      session.close()
    }
    return get({ id })
  }

  async function create(name: string, options: AccountOptions = {}): Promise<AccountRecord> {
    assertOptions(options, NEW_ACCOUNT)
    const id = randomUUID()
    const columns = columnsOf(store, { ...options, name: name ?? '' })
    const plan = planInForce(options.plan ?? null, service.definition)
    const account: Account = { id, name, externalId: options.externalId ?? null, plan }
    return inSession(id, async (session) => {
      await session.asOwner((sql) => sql`insert into lintel.accounts ${sql({ ...columns, id })}`)
      await onInsert?.(session, id)
      if (options.credits) await adjustBalance(session, service.definition, id, 'grant', options.credits)
      await handlersOf(service).onAccountCreated?.({ account, sql: session.sql as Sql })
    })
  }

  async function update(account: AccountRef, changes: AccountOptions & { name?: string }): Promise<AccountRecord> {
    assertOptions(changes, CHANGES)
    const columns = columnsOf(store, changes)
    const id = await accountIdOf(database, account)
    return inSession(id, async (session) => {
      if (Object.keys(columns).length > 0) {
        await session.asOwner((sql) => sql`update lintel.accounts set ${sql(columns)} where id = ${id}`)
      }
      if (changes.credits !== undefined)
        await adjustBalance(session, service.definition, id, 'adjustment', changes.credits)
    })
  }

  return {
    create,
    update,
    get,
    async list(page = {}) {
      assertOptions(page, { limit: null, after: null })
      const after = optional(page.after, (name) => checkedText('after', name)) ?? ''
      return read(store, database.sql`where name > ${after} order by name limit ${checkedLimit(page.limit)}`)
    },
    link: (account, options) => createLink(store, account, options),
    async upsert(account) {
      assertOptions(account, { ...NEW_ACCOUNT, name: null })
      const { credits, name, ...changes } = account
      const ref = { externalId: changes.externalId }
      if (!(await findAccountId(database, ref))) {
        try {
          return await create(name ?? changes.externalId, { ...changes, credits })
        } catch (error) {
          // Another process may have made it just now.
          if (!(await findAccountId(database, ref))) throw error
        }
      }
      return update(ref, { ...changes, name })
    },
    async remove(account) {
      await removeAccount(database, await accountIdOf(database, account))
    },
  }
}
