import { hasFreshKeys } from '../../config/target.js'
import { inSeconds } from '../../config/units.js'
import { refillWithin } from '../../limits/bounds.js'
import { soundsThrottled } from '../../limits/throttling.js'
import type { Check } from '../../run/check.js'
import { demandQuotaLasted } from '../../run/quotas.js'
import type { Run } from '../../run/run.js'
import { advise, demand, Skip } from '../../verdict.js'
import type { Reply } from '../../wire/http.js'
import { isToolError } from '../../wire/messages.js'
import { type Aspect, appliesTo } from './companions.js'
import type { Findings } from './experiment.js'
import { limitCheck, refusalOf } from './limit-check.js'
import { retryAfterCheck } from './retry-after.js'
import { TooFew } from './second-tries.js'

/** An acting tool may have a cap of its own, such as ten brands an account, which no wait lifts. */
function assertIsLimit(run: Run, { burst, recovery }: Omit<Findings, 'aspects'>, refusal: Reply): void {
  const early = burst.admitted < burst.budget.max && burst.probes[0].tool?.kind === 'acting'
  if (!early || !recovery || recovery.admitted || soundsThrottled(refusal, run.contract)) return
  throw new Skip('The tool refuses to be repeated, by some rule of its own.', 'circumstance', refusal)
}

function aspectCheck(aspect: Aspect, rule: string, needs: string): Check {
  const judge = ({ burst, aspects }: Findings): undefined => {
    // Several keys drained it together, while each had room of its own.
    const shownByBurst = aspect === 'shared-by-keys' && burst.probes.length > 1 && burst.firstRefusal
    const verdict = aspects[aspect]
    if (verdict && !(shownByBurst && verdict instanceof Skip)) throw verdict
    refusalOf(burst)
    if (!burst.refusal && !shownByBurst) throw new Skip('The budget did not stay empty.', 'circumstance')
  }
  return limitCheck({ id: `limits.${aspect}`, rule, needs }, judge, (limit) => appliesTo(aspect, limit))
}

export const limitChecks = [
  limitCheck(
    { id: 'limits.not-too-tight', rule: 'After an idle window, the declared number passes.' },
    ({ burst, recovery }, limit, run) => {
      const { admitted, before, budget, firstRefusal } = burst
      const total = admitted + before.possibly
      if (total >= budget.max) return `All ${budget.max} passed.`
      const refusal = firstRefusal ?? refusalOf(burst)
      assertIsLimit(run, { burst, recovery }, refusal)
      const expected = `${budget.max} to pass${limit.except || limit.tools || limit.kind ? ', exempt calls aside' : ''}`
      const received = `a refusal after ${total}`
      // Only fresh keys vouch that nothing used the quota before this run.
      if (!limit.isQuota || hasFreshKeys(run.target)) {
        throw new TooFew(expected, refusal, received, {
          passed: total,
          slack: refillWithin({ limit, max: total, windowMs: budget.windowMs }, burst.elapsed),
        })
      }
      advise(false, `${expected}, unless some of it was used before this run`, refusal, received)
      return undefined
    },
    undefined,
    async (run, { limit, key }) => key && demandQuotaLasted(run, limit, key),
  ),

  limitCheck(
    {
      id: 'limits.not-too-loose',
      rule: 'A burst, parallel at the boundary, is refused by the bound of the declared algorithm.',
    },
    ({ burst, recovery, overshotTwice }, limit) => {
      const { admitted, ceiling, before, elapsed, lastAdmitted } = burst
      const { max, rate } = burst.budget
      const expected =
        limit.algorithm === 'bucket'
          ? `no more to pass than a burst of ${max} and a refill of ${rate} per ${limit.window}`
          : `at most ${ceiling + before.surely} to pass in one ${limit.period ?? 'window'}`
      const received = `${admitted + before.surely} passed, ${admitted} of them in a burst of ${inSeconds(elapsed)}`
      demand(admitted <= ceiling, expected, lastAdmitted, received)
      const twice = `${received}, and too many half a window out of step as well, which no fixed window explains`
      advise(!overshotTwice, `about ${max} to pass`, lastAdmitted, twice)
      refusalOf(burst)
      if (!burst.inOneWindow && admitted > max) {
        throw new Skip(`The burst was too slow to tell: it took ${inSeconds(elapsed)}.`, 'circumstance')
      }
      // A second is left for servers that slide in steps.
      const early = recovery?.admitted && recovery.reply.receivedAt - burst.startedAt < limit.windowMs - 1000
      const slides = limit.algorithm !== 'sliding' || !early || admitted < ceiling
      demand(slides, expected, recovery?.reply, 'one more passed within the same window, so it does not slide')
      return `Refused after ${admitted + before.surely}.`
    },
  ),

  limitCheck(
    { id: 'limits.refusal-style', rule: 'The refusal is a 429 or a tool error, as declared.', needs: 'refusal' },
    ({ burst }, { refusal: style }) => {
      const refusal = refusalOf(burst)
      demand(style === 'http' ? refusal.status === 429 : isToolError(refusal), `a refusal as ${style}`, refusal)
      return undefined
    },
    ({ refusal }) => refusal !== undefined,
  ),

  retryAfterCheck,

  limitCheck(
    { id: 'limits.recovery', rule: 'After waiting Retry-After, or a window where there is none, a request passes.' },
    ({ burst, recovery }, _limit, run) => {
      const refusal = refusalOf(burst)
      if (!recovery) throw new Skip('Another limit leaves no room to try it.', 'circumstance')
      assertIsLimit(run, { burst, recovery }, refusal)
      demand(recovery.admitted, `a request to pass after ${inSeconds(recovery.waited)}`, recovery.reply)
      return undefined
    },
    ({ isQuota }) => !isQuota,
  ),

  aspectCheck(
    'independent',
    'A used-up budget does not hold back another key, user or account; nor an address budget the keys in use.',
    'a second key, user or account',
  ),
  aspectCheck('shared-by-keys', "The keys of a user, account or address share that one's budget.", 'a second key'),
  aspectCheck('shared-by-urls', 'All instances share one budget.', 'a second url'),
  aspectCheck('forwarded-for', 'A forged X-Forwarded-For gains nothing.', 'limits'),
  aspectCheck(
    'coverage',
    'A used-up budget holds for the other tools that it selects, for a notification, and in a batch, revision or session.',
    'limits',
  ),
  aspectCheck('exempt', 'A used-up budget leaves alone the tools that it does not select.', 'kind, tools or except'),
]
