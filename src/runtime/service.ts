import type { Definition, Validators } from '../definition/definition.js'
import type { CreditStatus } from '../store/holds.js'

export type { CreditStatus }

type Awaitable<T> = T | Promise<T>

// biome-ignore lint/suspicious/noExplicitAny: a row has the columns that its query names; `sql<Row>` states them
export type Row = Record<string, any>

/** A tagged template: every `${value}` is sent as a parameter. Runs as the handlers' role, for the caller's account. */
export type Sql = <Shape extends object = Row>(
  text: TemplateStringsArray,
  ...values: readonly unknown[]
) => Promise<Shape[] & { count: number }>

export type SentenceValue = string | number

/** Maps each code that a handler may refuse with to its placeholders' values, or to `undefined` if it has none. */
export type Refuse<Refusals> = <Code extends keyof Refusals & string>(
  code: Code,
  ...values: Refusals[Code] extends undefined ? [] : [values: Refusals[Code]]
) => Error

/** The built-in codes that any handler may use. `retryAfter` is in seconds. */
export interface CommonRefusals<Resource extends string = string> {
  not_found: { resource: Resource }
  upstream_limited: { retryAfter: number }
  upstream_unavailable: { retryAfter: number }
}

export type ContentBlock =
  | { type: 'text'; text: string }
  | { type: 'image' | 'audio'; data: string; mimeType: string }
  | { type: 'resource'; resource: { uri: string; mimeType?: string } & ({ text: string } | { blob: string }) }
  | { type: 'resource_link'; uri: string; name: string; description?: string; mimeType?: string }

/** What a tool without an `output` schema returns. */
export type Content = string | ContentBlock[]

export interface Account {
  id: string
  name: string
  externalId: string | null
  plan: string | null
}

export interface FileContent {
  bytes: Uint8Array
  contentType: string
}

export interface FileLink {
  url: string
  expiresAt: Date
}

/** The caller's own files. `store`, `createUpload` and `remove` write, so they belong in an acting handler or `commit`. */
export interface Files {
  /** Resolves to the file's id, a UUID. */
  store(file: FileContent): Promise<string>
  /** Undefined for a file that is unknown, another account's, or not uploaded yet. */
  read(id: string): Promise<FileContent | undefined>
  /** The size in bytes of each of these files that `read` would find, by id, without fetching any. */
  sizes(ids: readonly string[]): Promise<Map<string, number>>
  link(id: string, options?: { filename?: string }): FileLink
  /** Keeps a file only as long as its link lasts. Allowed in reading tools too. */
  publish(file: FileContent & { filename?: string }): Promise<FileLink>
  /** A URL that takes one PUT. */
  createUpload(options: { contentType: string }): Promise<FileLink & { id: string }>
  remove(ids: readonly string[]): Promise<void>
}

export interface Context<Refusals = CommonRefusals> {
  account: Account
  /** The person within the account whom the key or grant names. */
  user: string | null
  key: { id: string; scopes: readonly string[] }
  /** The token that the service's `authenticate` accepted. Lintel's own keys and OAuth tokens are never given. */
  credential: string | null
  /** The caller has no key, and `account` stands for its address. */
  anonymous: boolean
  requestId: string
  /** Aborts at the tool's timeout, and when a client cancels. */
  signal: AbortSignal
  sql: Sql
  files: Files
  /** Makes the error to throw. */
  refuse: Refuse<Refusals>
  credits(): Promise<CreditStatus>
  progress(progress: number, total?: number, message?: string): void
  /** Adds blocks, such as an image, after the text of the result. */
  attach(...blocks: ContentBlock[]): void
}

export interface PaidContext<Refusals = CommonRefusals> extends Context<Refusals> {
  /** What `cost` quoted, and what is charged unless `charge` lowers it. */
  cost: number
  charge(credits: number): void
}

export interface MeteredContext<Refusals = CommonRefusals> extends Context<Refusals> {
  /** The credits that are held for this call: as much of its `maxCredits` as the account can pay. */
  budget: number
  /** Says what the call has used in all. Above `budget` it throws, and the call is refused and rolled back. */
  charge(credits: number): void
}

export type Handler<Input, Output, Refusals> = (input: Input, context: Context<Refusals>) => Awaitable<Output>

/** Slow work goes in `prepare`, whose `sql` is read-only and holds no connection; `commit` is one transaction. */
export interface StagedHandler<Input, Output, Refusals, Prepared> {
  prepare?(input: Input, context: Context<Refusals>): Awaitable<Prepared>
  commit(input: Input, context: Context<Refusals>, prepared: Prepared): Awaitable<Output>
}

export interface PaidHandler<Input, Output, Refusals, Prepared> {
  /** The most that the call can cost. It is held before any work. */
  cost(input: Input, context: Context<Refusals>): Awaitable<number>
  prepare?(input: Input, context: Context<Refusals>): Awaitable<Prepared>
  commit(input: Input, context: PaidContext<Refusals>, prepared: Prepared): Awaitable<Output>
}

/** For a tool whose spec states its price. */
export type PricedHandler<Input, Output, Refusals, Prepared> =
  | ((input: Input, context: PaidContext<Refusals>) => Awaitable<Output>)
  | Omit<PaidHandler<Input, Output, Refusals, Prepared>, 'cost'>

/** For a tool that is charged what it used. */
export type MeteredHandler<Input, Output, Refusals, Prepared> =
  | ((input: Input, context: MeteredContext<Refusals>) => Awaitable<Output>)
  | {
      /** The least that the call needs, and its charge unless `charge` is called. Left out, it needs 1 and is charged 0. */
      cost?(input: Input, context: Context<Refusals>): Awaitable<number>
      prepare?(input: Input, context: MeteredContext<Refusals>): Awaitable<Prepared>
      commit(input: Input, context: MeteredContext<Refusals>, prepared: Prepared): Awaitable<Output>
    }

/** Whether the caller may use this id, for a resource whose data lives elsewhere. */
export type Owns = (id: string, context: Context) => Awaitable<boolean>

/** Each tool's input as a client sends it, and its output. */
export type ToolTypes = Record<string, { input: unknown; output: unknown }>

/** An account that calls the running server as an agent would. A refusal throws. */
export interface Seeder<Tools extends ToolTypes = ToolTypes> {
  name: string
  call<Name extends keyof Tools & string>(tool: Name, input: Tools[Name]['input']): Promise<Tools[Name]['output']>
  upload(url: string, file: FileContent): Promise<void>
}

/** Whose a token of the service's own is. Ids may be whole numbers, and are then read as text. */
export interface Authenticated {
  account: {
    externalId: string | number
    /** Left out, the account keeps the plan that it has. */
    plan?: string | null | undefined
    /** For a new account. Left out, it is the `externalId`. */
    name?: string | null | undefined
  }
  /** The key's id within the account, which is stored and shown. Tokens with the same one share its budgets. */
  key: string | number
  user?: string | number | null | undefined
  /** Left out, the token has all of the spec's. */
  scopes?: readonly string[] | undefined
}

/** Nothing means 401, and a throw 503. `signal` aborts after `http.storeTimeout`. */
export type Authenticate = (
  token: string,
  context: { signal: AbortSignal },
) => Awaitable<Authenticated | null | undefined>

/** How the service makes tokens of its own for test accounts, which its key store may have to create too. */
export interface FixtureTokens {
  /** Resolves to a new token, for which `authenticate` gives this account and user, and a key of its own. */
  create(wanted: {
    account: { externalId: string; plan: string | null }
    user: string | null
    scopes: readonly string[]
    expiresAt: Date
  }): Awaitable<string>
  /** `key` is what `authenticate` gave for the token, as text. It may have been revoked before. */
  revoke(which: { account: { externalId: string }; key: string }): Awaitable<unknown>
}

export interface Hooks<Tools extends ToolTypes = ToolTypes, UploadRefusals = Record<string, never>> {
  /** Says whose a token is, for those that are not Lintel's. */
  authenticate?: Authenticate
  /** Runs as the new account, in the transaction that makes it. */
  onAccountCreated?(context: { account: Account; sql: Sql }): Awaitable<void>
  /** Looks at an upload before it is kept; a refusal is a 422, and the URL can be used again. */
  checkUpload?(file: FileContent, context: { refuse: Refuse<UploadRefusals> }): Awaitable<void>
  /** Fills the embedded database at its first start. */
  demo?(context: { account: Seeder<Tools>; createAccount(name: string): Promise<Seeder<Tools>> }): Awaitable<void>
  /** For fixtures and `lintel/testing`, whose keys are otherwise Lintel's and have no `credential`. */
  fixtureTokens?: FixtureTokens
  /** For `lintel fixtures`: an id of each resource that no single call can make. */
  fixtureIds?(account: Seeder<Tools>): Awaitable<Record<string, string>>
}

/** What the generated `defineService` returns. It has checked the handlers' types; the runtime checks their values. */
export interface Service<Tools extends ToolTypes = ToolTypes> {
  definition: Definition
  validators: Validators
  handlers: object
  /** The `file:` URL of the generated `service.ts`, from which the project's folders are found. */
  generatedUrl: string
  /** Never set: carries the tools' types to the test client. */
  types?: Tools
}
