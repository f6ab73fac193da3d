export type { Definition, Validators } from './definition/definition.js'
export type { AccountRef } from './operations/account-lookup.js'
export type { AccountOptions, AccountRecord } from './operations/accounts.js'
export type { ActivityRow } from './operations/activity.js'
export type { AuditEntry } from './operations/audit.js'
export { type Connection, type ConnectOptions, connect } from './operations/connect.js'
export type { LedgerEntry } from './operations/credits.js'
export type { KeyOptions, KeyRecord } from './operations/keys.js'
export type { AccountLimits, LimitStatus } from './operations/limit-status.js'
export type { LimitUse } from './operations/limit-use.js'
export type { OwnLimitOptions } from './operations/limits.js'
export type { LinkOptions, SignInLink } from './operations/links.js'
export type { UsageRow } from './operations/usage.js'
export type {
  Account,
  Authenticate,
  Authenticated,
  CommonRefusals,
  Content,
  ContentBlock,
  Context,
  CreditStatus,
  FileContent,
  FileLink,
  Files,
  FixtureTokens,
  Handler,
  Hooks,
  MeteredContext,
  MeteredHandler,
  Owns,
  PaidContext,
  PaidHandler,
  PricedHandler,
  Seeder,
  SentenceValue,
  Service,
  Sql,
  StagedHandler,
} from './runtime/service.js'
export { createLintel, type Lintel, type LintelOptions } from './server/mount.js'
export { type ServeOptions, type Server, serve } from './server/serve.js'
export { LintelError } from './store/errors.js'
export type { OwnLimit } from './store/own-limits.js'
