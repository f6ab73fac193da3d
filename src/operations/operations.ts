import { type Accounts, accountOperations } from './accounts.js'
import { type ActivityReports, activityOperations } from './activity.js'
import { type Audit, auditOperations } from './audit.js'
import { type Credits, creditOperations } from './credits.js'
import { type Fixtures, fixtureOperations } from './fixtures.js'
import { type Keys, keyOperations } from './keys.js'
import { type Limits, limitOperations } from './limits.js'
import { type Migrations, migrationOperations } from './migrations.js'
import type { Store } from './store.js'
import { type UsageReports, usageOperations } from './usage.js'

/** What an operator can do. Arguments and results are JSON, so they also cross to an embedded database's server. */
export interface Operations {
  accounts: Accounts
  credits: Credits
  keys: Keys
  limits: Limits
  activity: ActivityReports
  usage: UsageReports
  audit: Audit
  migrations: Migrations
}

/** With those that only Lintel's own commands use. */
export interface AllOperations extends Operations {
  fixtures: Fixtures
}

export function createOperations(store: Store): AllOperations {
  return {
    accounts: accountOperations(store),
    credits: creditOperations(store),
    keys: keyOperations(store),
    limits: limitOperations(store),
    activity: activityOperations(store),
    usage: usageOperations(store),
    audit: auditOperations(store),
    migrations: migrationOperations(store),
    fixtures: fixtureOperations(store),
  }
}

export interface OperationCall {
  group: string
  name: string
  args: unknown[]
}

export function perform(operations: Operations, { group, name, args }: OperationCall): Promise<unknown> {
  const methods = operations[group as keyof Operations] as unknown as Record<
    string,
    (...args: unknown[]) => Promise<unknown>
  >
  const method = methods?.[name]
  if (!method) throw new TypeError(`${group}.${name} is not an operation.`)
  return method(...args)
}

/** Operations that hand each call to `dispatch`. */
export function forwardOperations(dispatch: (call: OperationCall) => Promise<unknown>): AllOperations {
  const forward = <Group extends keyof AllOperations>(group: Group): AllOperations[Group] =>
    new Proxy({} as AllOperations[Group], {
      // Without the exception, awaiting a group would look like a call of its `then`.
      get: (_target, name) =>
        typeof name === 'string' && name !== 'then'
          ? (...args: unknown[]) => dispatch({ group, name, args })
          : undefined,
    })
  return {
    accounts: forward('accounts'),
    credits: forward('credits'),
    keys: forward('keys'),
    limits: forward('limits'),
    activity: forward('activity'),
    usage: forward('usage'),
    audit: forward('audit'),
    migrations: forward('migrations'),
    fixtures: forward('fixtures'),
  }
}
