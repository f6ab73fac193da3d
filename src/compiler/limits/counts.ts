import type { Counted, LimitRule, MeterKind, RefusalStyle } from '../../definition/limits.js'
import { defaultsOf } from '../language.js'
import { code } from '../markdown.js'
import type { LimitSpec } from '../spec.js'
import { spanInWords } from '../units.js'
import { listOf } from '../words.js'

/** All that the compiler knows of one thing that limits count. */
interface Count {
  /** For sentences, in the singular. */
  noun: string
  /** Whether it takes `kind`, `tools` and `except`. */
  selectsTools: boolean
  /** What a limit has unless it says otherwise. Only one with a default `remember` may state its own. */
  defaults: { refusal: RefusalStyle; remember?: string; retryAfter?: string }
  /** What a `max` below `http.maxBatch` comes to. */
  belowMaxBatch: 'mistake' | 'batch_over_limit' | 'harmless'
  check: {
    meters: readonly MeterKind[]
    onePerSpec: boolean
    /** By the key that is at fault. */
    conflicts(limit: LimitSpec): Record<string, string | false>
  }
  page: {
    whatCounts(limit: LimitSpec): string
    /** Given the first limit that counts this. */
    note(limit: LimitRule): string
    noteIfUncounted?: string
  }
  diff: {
    /** A limit on any of these holds this back as well. */
    partOf: readonly Counted[]
  }
}

const OVER_TIME: readonly MeterKind[] = ['sliding', 'fixed', 'bucket', 'calendar']

export const COUNTS: Record<Counted, Count> = {
  requests: {
    noun: 'request',
    selectsTools: false,
    defaults: { refusal: 'http' },
    belowMaxBatch: 'harmless',
    check: { meters: OVER_TIME, onePerSpec: false, conflicts: () => ({}) },
    page: {
      whatCounts: () => 'Requests',
      note: () => 'A **request** is one HTTP POST with a valid key, whatever it holds.',
    },
    diff: { partOf: ['messages'] },
  },
  messages: {
    noun: 'message',
    selectsTools: false,
    defaults: { refusal: 'http' },
    belowMaxBatch: 'mistake',
    check: { meters: OVER_TIME, onePerSpec: false, conflicts: () => ({}) },
    page: {
      whatCounts: () => 'Messages',
      note: () =>
        'A **message** is any JSON-RPC request or notification, and each one in a batch counts. Connecting with ' +
        '`initialize` costs two; under revision 2026-07-28 there is no need to connect. With a valid key, a request ' +
        'that is refused as malformed or for its scope costs one.',
      noteIfUncounted: 'Connecting and listing tools are not counted as calls.',
    },
    diff: { partOf: [] },
  },
  calls: {
    noun: 'call',
    selectsTools: true,
    defaults: { refusal: 'tool-error' },
    belowMaxBatch: 'batch_over_limit',
    check: { meters: OVER_TIME, onePerSpec: false, conflicts: () => ({}) },
    page: {
      whatCounts: selectedCalls,
      note: () =>
        'A **call** is one `tools/call`. It counts even if its arguments are then refused, but not if its tool is ' +
        'unknown or its key lacks the scope.',
    },
    diff: { partOf: ['messages'] },
  },
  'key-exchanges': {
    noun: 'new key exchange',
    selectsTools: false,
    defaults: { refusal: 'http', remember: defaultsOf<LimitSpec>('limit').remember },
    belowMaxBatch: 'harmless',
    check: {
      meters: ['sliding'],
      onePerSpec: true,
      conflicts: ({ per, refusal }) => ({
        per: per !== 'ip' && 'must be ip: key exchanges are counted before the key is known.',
        refusal: refusal === 'tool-error' && 'must be http: a key exchange is refused before any tool is known.',
      }),
    },
    page: {
      whatCounts: () => 'New key exchanges',
      note: ({ rememberMs }) =>
        'A **key exchange** is presenting a credential that was not accepted from your address in the last ' +
        `${spanInWords(rememberMs ?? 0)}. A dead key counts every time, a request without one never, and keys in use ` +
        'carry on when the limit is reached.',
    },
    diff: { partOf: [] },
  },
  running: {
    noun: 'running call',
    selectsTools: true,
    defaults: { refusal: 'tool-error', retryAfter: defaultsOf<LimitSpec>('limit').retryAfter },
    belowMaxBatch: 'harmless',
    check: { meters: ['level'], onePerSpec: false, conflicts: () => ({}) },
    page: {
      whatCounts: (limit) => `${selectedCalls(limit)}, while they run`,
      note: () => 'A call is **running** until it is answered. The calls of one batch run in turn, and count as one.',
    },
    diff: { partOf: [] },
  },
  credits: {
    noun: 'credit',
    selectsTools: true,
    defaults: { refusal: 'tool-error' },
    belowMaxBatch: 'harmless',
    check: { meters: ['sliding', 'fixed', 'calendar'], onePerSpec: false, conflicts: () => ({}) },
    page: {
      whatCounts: () => 'Credits spent',
      note: () => '**Credits** count when a call is charged, and while a running call holds them.',
    },
    diff: { partOf: [] },
  },
  keys: {
    noun: 'key',
    selectsTools: false,
    defaults: { refusal: 'http' },
    belowMaxBatch: 'harmless',
    check: { meters: ['level'], onePerSpec: false, conflicts: () => ({}) },
    page: {
      whatCounts: () => 'Keys',
      note: () => 'A **key** counts until it is revoked or expires. Connected apps do not count.',
    },
    diff: { partOf: [] },
  },
}

function selectedCalls({ kind, tools, except }: LimitSpec): string {
  const chosen = tools ? `Calls to ${listOf(tools.map(code), 'or')}` : kind ? `Calls to ${kind} tools` : 'Tool calls'
  return except?.length ? `${chosen}, except ${listOf(except.map(code))}` : chosen
}
