import { type HttpRequest, toolCall } from './lib/messages.js'
import { accountOf, idOf, keysOf, tokenOf } from './lib/seed.js'
import { ACCOUNTS, type ServerName } from './servers.js'

/** One line of the results: a server, and the requests that it gets. */
export interface Row {
  title: string
  server: ServerName
  keys: number[]
  request(key: number): HttpRequest
  /** Only such replies count, and any other ends the run. */
  expected: { status: number; text: string }
  /** How many successes a round may have besides, for a flood whose limit reopens. */
  strays?: number
  connections: number
  warmUpSeconds: number
  /** `--against` measures it on the other commit too. */
  isCompared?: boolean
}

export const CONNECTIONS = 32

const TEXT = { text: 'Hello' }
const SERVED = { status: 200, text: `"structuredContent":${JSON.stringify(TEXT)}` }
const WRITTEN = { status: 200, text: '"structuredContent":{"noteId":' }
const THOUSAND = keysOf(0, ACCOUNTS.small)
const EVERY_KEY = keysOf(0, ACCOUNTS.large)
/** The `tight` plan's messages per account and minute. */
const TIGHT_MAX = 15
/** For the rows that are compared with one another. V8 still optimises the SDKs and Lintel until about then. */
const FULL_WARM_UP = { warmUpSeconds: 20 }

const echo = (key: number): HttpRequest => toolCall(tokenOf(key), 'echo', TEXT)
const paid = (key: number): HttpRequest => toolCall(tokenOf(key), 'paid_echo', { ...TEXT, maxCredits: 1 })

const read = (key: number): HttpRequest => toolCall(tokenOf(key), 'get_note', { noteId: idOf('note', accountOf(key)) })

function row(title: string, server: ServerName, rest: Partial<Row> = {}): Row {
  const usual = { keys: THOUSAND, request: echo, expected: SERVED, connections: CONNECTIONS, warmUpSeconds: 3 }
  return { title, server, ...usual, ...rest }
}

function compared(title: string, server: ServerName, rest: Partial<Row> = {}): Row {
  return row(title, server, { ...rest, isCompared: true })
}

/** With few keys, since one connection would take seconds to have a thousand looked up. */
function distant(title: string, rest: Partial<Row> = {}): Row {
  return compared(title, 'distant', { keys: keysOf(0, 4), connections: 1, warmUpSeconds: 2, ...rest })
}

/** V8 optimises late when requests come one at a time. */
function inFrontOfApi(title: string, server: ServerName, request: Row['request']): Row {
  const expected = { status: 200, text: '"createdAt":"2030-01-31' }
  return row(title, server, { keys: keysOf(0, 4), connections: 1, warmUpSeconds: 10, request, expected })
}

export const ROWS: Record<string, Row> = {
  nothing: row('No server: the load generator alone', 'nothing', { warmUpSeconds: 1 }),
  h3: row('Bare h3 with AJV', 'h3', FULL_WARM_UP),
  sdk1: row('Official SDK 1.x, tuned', 'sdk1', FULL_WARM_UP),
  sdk2: row('Official SDK 2.x', 'sdk2', {
    request: (key) => toolCall(tokenOf(key), 'echo', TEXT, 'modern'),
    ...FULL_WARM_UP,
  }),
  'mcp-lite': row('mcp-lite', 'mcp-lite', FULL_WARM_UP),
  echo: compared('Lintel on Postgres', 'small', FULL_WARM_UP),
  exchanges: compared('Lintel, with a key-exchanges limit', 'exchanges', { warmUpSeconds: 5 }),
  headers: row('Lintel, with RateLimit headers', 'headers', FULL_WARM_UP),
  bucket: row('Lintel, with a token bucket', 'bucket', FULL_WARM_UP),
  embedded: row('Lintel, embedded database', 'embedded', { warmUpSeconds: 5 }),
  read: compared('Lintel, reading one owned row', 'small', { request: read }),
  paid: compared('Lintel, a paid call', 'small', { request: paid }),
  'dead-keys': compared('Lintel, refusing dead keys', 'small', {
    keys: keysOf(ACCOUNTS.large, ACCOUNTS.small),
    expected: { status: 401, text: '"error":' },
  }),
  'over-limit': compared('Lintel, refusing calls over a limit', 'small', {
    keys: keysOf(ACCOUNTS.small, ACCOUNTS.tight),
    expected: { status: 429, text: '"rate_limited"' },
    strays: ACCOUNTS.tight * TIGHT_MAX,
  }),
  'large-echo': row('Large database, 1,000 keys active', 'large', { warmUpSeconds: 5 }),
  'large-paid': row('Large database, 1,000 keys active, paid', 'large', { request: paid }),
  'all-keys-echo': compared('Large database, 100,000 keys active', 'large', { keys: EVERY_KEY }),
  'all-keys-paid': row('Large database, 100,000 keys active, paid', 'large', { keys: EVERY_KEY, request: paid }),
  'distant-echo': distant('Echo'),
  'distant-read': distant('Owned read', { request: read }),
  'distant-acting': distant('Acting call', {
    request: (key) => toolCall(tokenOf(key), 'create_note', { tag: 'Hello' }),
    expected: WRITTEN,
  }),
  'distant-paid': distant('Paid write', {
    request: (key) => toolCall(tokenOf(key), 'buy_note', { tag: 'Hello', maxCredits: 3 }),
    expected: WRITTEN,
  }),
  api: inFrontOfApi('The API, called directly', 'api', (key) => ({
    line: `GET /notes/note-${accountOf(key)}`,
    headers: { 'x-account': `account-${accountOf(key)}` },
    body: '',
  })),
  upstream: inFrontOfApi('The API behind Lintel', 'upstream', (key) =>
    toolCall(tokenOf(key), 'get_note', { noteId: `note-${accountOf(key)}` }),
  ),
}
