import type { Contract } from '../config/contract.js'
import type { Limit } from '../config/limit.js'
import { inSeconds } from '../config/units.js'
import { CutShort, Skip } from '../verdict.js'
import type { Reply } from '../wire/http.js'
import { isSentence, retryAfterOf, succeeded, wordsOf } from '../wire/messages.js'

const PLAIN_WORDS = /rate.?limit|too many (\w+ )?(requests|calls)|slow down|throttl/i
/** Without a limit that would explain them, these may be about anything, such as storage. */
const VAGUE_WORDS = /quota|calls (a|per|every) /i
const LONGEST_RETRY = 130_000
export const ATTEMPTS = 4

/** A guess from the wording. It makes the kit wait or skip, and never fails a server. */
export function soundsThrottled(reply: Reply, { sentences }: Contract, isExpected = true): boolean {
  if (reply.status === 429) return true
  const words = wordsOf(reply)
  const saysSo = PLAIN_WORDS.test(words) && !PLAIN_WORDS.test(reply.request.body ?? '')
  if (reply.status === 503) return saysSo || retryAfterOf(reply) !== undefined
  const known = Object.entries(sentences).some(([code, text]) => /rate|quota_/.test(code) && isSentence(words, text))
  return reply.status === 200 && !succeeded(reply) && (known || saysSo || (isExpected && VAGUE_WORDS.test(words)))
}

export function cutShortBy(reply: Reply): CutShort {
  const seconds = retryAfterOf(reply)
  const reason = 'A limit refused the kit for longer than it waits.'
  return new CutShort(seconds ? `${reason} Try again in ${inSeconds(seconds * 1000)}.` : reason, reply).among(reason)
}

/** How long to wait after a refusal that one of `suspects`, or a limit that nobody declared, has caused. */
export function pauseAfter(reply: Reply, suspects: Limit[], attempt: number): number {
  const isDeclaredToolError = reply.status === 200 && suspects.length > 0
  const windows = suspects.filter(({ isQuota }) => !isQuota).map(({ windowMs }) => windowMs)
  const asked = (retryAfterOf(reply) ?? 0) * 1000
  const trusted = asked > 0 && attempt <= 2
  const pause = trusted ? asked : Math.max(asked, ...windows, isDeclaredToolError ? 0 : 1000 * attempt)
  if (pause > 0 && pause <= LONGEST_RETRY && attempt < (isDeclaredToolError ? 2 : ATTEMPTS)) return pause
  // Only the calls that a declared quota counts are lost to it, and --strict decides whether they matter.
  const cut = cutShortBy(reply)
  throw isDeclaredToolError && suspects.some(({ isQuota }) => isQuota)
    ? new Skip(cut.message, 'circumstance', reply)
    : cut
}
