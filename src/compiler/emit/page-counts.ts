// The limits page's words for each thing that is counted, and for each way to count.
import type { Counted, LimitRule, Meter, Period } from '../../definition/limits.js'
import { code } from '../markdown.js'
import type { LimitSpec } from '../spec.js'
import { spanInWords } from '../units.js'
import { listOf } from '../words.js'

interface CountWords {
  whatCounts(limit: LimitSpec): string
  /** Given the first limit that counts this. */
  note(limit: LimitRule): string
  /** For what is counted at one time: when there is room again. */
  frees?: string
}

export const COUNT_WORDS: Record<Counted, CountWords> = {
  requests: {
    whatCounts: () => 'Requests',
    note: () => 'A **request** is one HTTP POST with a valid key, whatever it holds. A batch is one request.',
  },
  messages: {
    whatCounts: () => 'Messages',
    note: () =>
      'A **message** is any JSON-RPC request or notification, and each one in a batch counts. Connecting with ' +
      '`initialize` costs two; under revision 2026-07-28 there is no need to connect. With a valid key, a request ' +
      'that is refused as malformed or for its scope costs one.',
  },
  calls: {
    whatCounts: (limit) => withExceptions(selectedCalls(limit), limit),
    note: () =>
      'A **call** is one `tools/call`. It counts even if its arguments are then refused, but not if its tool is ' +
      'unknown or its key lacks the scope.',
  },
  'key-exchanges': {
    whatCounts: () => 'New key exchanges',
    note: ({ rememberMs }) =>
      'A **key exchange** is presenting a credential that was not accepted from your address in the last ' +
      `${spanInWords(rememberMs ?? 0)}. A dead key counts every time, a request without one never, and keys in use ` +
      'carry on when the limit is reached.',
  },
  running: {
    whatCounts: (limit) =>
      withExceptions(
        selectedCalls(limit).replace(/^./, (c) => `Running ${c.toLowerCase()}`),
        limit,
      ),
    note: () =>
      'A call is **running** until it is answered. One too many is refused, not queued. The calls of one batch run ' +
      'in turn, and count as one.',
    frees: 'When a call ends',
  },
  credits: {
    whatCounts: (limit) => withExceptions(`Credits spent${limit.tools ? ` on ${anyOf(limit.tools)}` : ''}`, limit),
    note: () =>
      '**Credits** count when a call is charged, and while a running call holds them. A call that could pass the ' +
      'limit is refused whole, whatever the balance.',
  },
  keys: {
    whatCounts: () => 'Keys',
    note: () => 'A **key** that was made here counts until it is revoked or expires. Connected apps do not count.',
    frees: 'When a key is revoked or expires',
  },
}

const anyOf = (tools: readonly string[]): string => listOf(tools.map(code), 'or')

const selectedCalls = ({ kind, tools }: LimitSpec): string =>
  tools ? `Calls to ${anyOf(tools)}` : kind ? `Calls to ${kind} tools` : 'Tool calls'

const withExceptions = (chosen: string, { except }: LimitSpec): string =>
  except?.length ? `${chosen}, except ${listOf(except.map(code))}` : chosen

export const PERIOD_STARTS: Record<Period, string> = {
  minute: 'at second 0 of each minute',
  hour: 'on the hour, UTC',
  day: 'at 00:00 UTC',
  month: 'on the 1st, at 00:00 UTC',
}

/** When used room comes back, and what the page says of that once. For a level, the count tells. */
export function meterWords(meter: Meter): { resets?: string; note?: string } {
  switch (meter.kind) {
    case 'sliding':
      return {
        resets: 'Sliding window',
        note: 'A **sliding window** holds no more than the limit in any span of its length, so room comes back as earlier use ages out.',
      }
    case 'fixed':
      return {
        resets: 'Fixed window',
        note: 'A **fixed window** begins with all of its room, at each multiple of its length in Unix time.',
      }
    case 'bucket':
      return {
        resets: 'Refills steadily',
        note: 'A limit that **refills steadily** is a token bucket: it admits a whole burst at once, and gets room back at its rate.',
      }
    case 'calendar':
      return { resets: PERIOD_STARTS[meter.period].replace(/^./, (c) => c.toUpperCase()) }
    case 'level':
      return {}
  }
}
