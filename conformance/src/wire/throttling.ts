import type { Contract, Limit } from '../config/contract.js'
import { CutShort, Skip } from '../run/verdict.js'
import type { Reply } from './http.js'
import { isSentence, retryAfterOf, succeeded, wordsOf } from './messages.js'

const THROTTLE_WORDS = /rate.?limit|too many (\w+ )?(requests|calls)|slow down|throttl|quota|calls (a|per|every) /i
const LONGEST_RETRY = 130_000
const ATTEMPTS = 4

export const REFUSED_BY_LIMIT = 'A limit refused the kit, and waiting would not help.'

/** A guess from the wording. It makes the kit wait or skip, and never fails a server. */
export function soundsThrottled(reply: Reply, { sentences }: Contract): boolean {
  if (reply.status === 429) return true
  const words = wordsOf(reply)
  const known = Object.entries(sentences).some(([code, text]) => /rate|quota_/.test(code) && isSentence(words, text))
  return reply.status === 200 && !succeeded(reply) && (known || THROTTLE_WORDS.test(words))
}

/** How long to wait after a refusal that one of `suspects`, or a limit that nobody declared, has caused. */
export function pauseAfter(reply: Reply, suspects: Limit[], attempt: number): number {
  const http = reply.status === 429
  const windows = suspects.filter(({ isQuota }) => !isQuota).map(({ windowMs }) => windowMs)
  const asked = (retryAfterOf(reply) ?? 0) * 1000
  const trusted = asked > 0 && attempt <= 2
  const pause = trusted ? asked : Math.max(asked, ...windows, http ? 1000 * attempt : 0)
  if (pause > 0 && pause <= LONGEST_RETRY && attempt < (http ? ATTEMPTS : 2)) return pause
  // Only the calls that a declared quota counts are lost to it, and --strict decides whether they matter.
  const isDeclaredQuota = !http && suspects.some(({ isQuota }) => isQuota)
  throw isDeclaredQuota ? new Skip(REFUSED_BY_LIMIT, 'circumstance', reply) : new CutShort(REFUSED_BY_LIMIT, reply)
}
