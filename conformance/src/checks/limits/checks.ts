import type { Limit } from '../../config/limit.js'
import { untilReset } from '../../config/limit.js'
import { hasFreshKeys } from '../../config/target.js'
import { inSeconds } from '../../config/units.js'
import { refillWithin } from '../../limits/bounds.js'
import { soundsThrottled } from '../../limits/throttling.js'
import { type Check, defineChecks, perRun } from '../../run/check.js'
import { demandQuotaLasted } from '../../run/quotas.js'
import type { Run } from '../../run/run.js'
import { advise, demand, orSkip, Skip } from '../../verdict.js'
import type { Reply } from '../../wire/http.js'
import { isToolError, retryAfterOf } from '../../wire/messages.js'
import type { Burst } from './burst.js'
import { type Aspect, appliesTo } from './companions.js'
import { experiment, type Findings, findingsOf } from './experiment.js'
import { CLOCK_SKEW } from './pace.js'
import { TooFew, tryAgain } from './second-tries.js'
import { type Subject, subjectsOf } from './subjects.js'

function doubt({ contract }: Run, name: string): string | undefined {
  const isAdvertised = contract.limits.some((limit) => limit.name === name && limit.isAdvertised)
  return isAdvertised
    ? 'The limit is only in the RateLimit-Policy header. In a contract, this is a failure.'
    : undefined
}

const redrains = perRun(() => new Map<string, Promise<Findings>[]>())

/** The checks of one limit share their second tries, as they do the first. */
function drainAgain(
  run: Run,
  subject: Subject,
  failure: unknown,
  judge: (findings: Findings) => unknown,
): Promise<void> {
  const drains = redrains(run).get(subject.name) ?? []
  redrains(run).set(subject.name, drains)
  return tryAgain(run, subject.limit, failure, async (retry) => {
    drains[retry] ??= experiment(run, subject)
    const findings = await drains[retry]
    judge(findings)
    // So it is with a window that is longer than declared, whose room varies with what the kit did before.
    if (findings.recovery?.admitted === false) throw new Skip('It did not recover.', 'circumstance')
  })
}

function limitCheck(
  description: Omit<Check, 'trials'>,
  judge: (findings: Findings, limit: Limit, run: Run) => string | undefined,
  applies: (limit: Limit) => boolean = () => true,
  onSkip?: (run: Run, subject: Subject) => Promise<unknown>,
): Check {
  return defineChecks(
    { needs: 'limits', doubt, ...description },
    (run) => subjectsOf(run).filter(({ limit }) => applies(limit)),
    async (run, subject) => {
      const judgeOn = (findings: Findings): string | undefined => judge(findings, subject.limit, run)
      const verdict = await orSkip(async () => judgeOn(await findingsOf(run, subject))).catch(async (failure) => {
        await drainAgain(run, subject, failure, judgeOn)
        throw failure
      })
      if (!(verdict instanceof Skip)) return verdict
      await onSkip?.(run, subject)
      // The primary account's plan is checked in full. A deployment need not have as many keys on every other.
      const optional = verdict.cure === 'key' && subject.plan && (run.target.key.plan ?? subject.plan) !== subject.plan
      throw optional ? new Skip(verdict.message, 'circumstance', verdict.reply) : verdict
    },
  )
}

function refusalOf(burst: Burst): Reply {
  const refusal = burst.refusal ?? burst.firstRefusal
  if (refusal) return refusal
  const { admitted, elapsed, ceiling, budget, probes } = burst
  if (admitted > ceiling) throw new Skip('The server never refused.', 'circumstance')
  if (!burst.inOneWindow) {
    throw new Skip(`The burst was too slow to tell: ${admitted} requests took ${inSeconds(elapsed)}.`, 'circumstance')
  }
  const hindrance = `The kit had room for ${admitted} requests, and a refusal is only due after ${ceiling}.`
  if (probes[0].tool?.cost) throw new Skip(`${hindrance} Needs a larger allow.spend.`, 'allow')
  if (budget.limit.per !== 'key') throw new Skip(`${hindrance} Needs more keys of the ${budget.limit.per}.`, 'key')
  throw new Skip(`${hindrance} Another limit is in the way; declaring the algorithm may help.`, 'contract')
}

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
          slack: refillWithin(limit, total, burst.elapsed),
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
      const expected = `at most ${ceiling + before.surely} to pass in one ${limit.period ?? 'window'}`
      const received = `${admitted + before.surely} passed, ${admitted} of them in a burst of ${inSeconds(elapsed)}`
      demand(admitted <= ceiling, expected, lastAdmitted, received)
      const twice = `${received}, and too many half a window out of step as well, which no fixed window explains`
      advise(!overshotTwice, `about ${burst.budget.max} to pass`, lastAdmitted, twice)
      refusalOf(burst)
      if (!burst.inOneWindow && admitted > burst.budget.max) {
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

  limitCheck(
    { id: 'limits.retry-after', rule: 'A 429 has Retry-After in whole seconds, of at most two windows.' },
    ({ burst }, limit) => {
      const refusal = refusalOf(burst)
      if (refusal.status !== 429) throw new Skip('The refusal is not a 429.', 'contract')
      const longest = Math.ceil((2 * limit.windowMs) / 1000)
      for (const reply of [burst.firstRefusal ?? refusal, refusal].filter(({ status }) => status === 429)) {
        const seconds = retryAfterOf(reply)
        demand(seconds !== undefined && seconds <= longest, `Retry-After in whole seconds, up to ${longest}`, reply)
        const needed = limit.period ? untilReset(limit.period) : 0
        demand(seconds * 1000 >= needed - CLOCK_SKEW, `Retry-After to reach the reset in ${inSeconds(needed)}`, reply)
      }
      return undefined
    },
    ({ refusal }) => refusal !== 'tool-error',
  ),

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
