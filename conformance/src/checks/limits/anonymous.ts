import { countsNewKeys, countsTraffic, isMetered, type Limit, selects } from '../../config/limit.js'
import { type Key, takesKeys } from '../../config/target.js'
import { refillWithin } from '../../limits/bounds.js'
import { defineChecks } from '../../run/check.js'
import type { Run } from '../../run/run.js'
import { declared, demand, Failure, Skip, Warning } from '../../verdict.js'
import { anonymousKey, openReads } from '../callers.js'
import { Burst, LARGEST_BURST } from './burst.js'
import { forgedHeaders, withKey } from './companions.js'
import { callProbe, messageProbe, type Probe } from './probes.js'
import { assertHasTimeFor } from './subjects.js'

const TRIES = 3

function probeOf(run: Run, limit: Limit, key: Key): Promise<Probe> {
  if (countsTraffic(limit) && limit.refusal !== 'tool-error') return messageProbe(run, key)
  const tool = openReads(run).find((open) => countsTraffic(limit) || selects(limit, open))
  if (!tool) throw new Skip(`${limit.name} selects no open tool that can be called repeatedly.`, 'contract')
  return callProbe(run, key, tool, 0)
}

/** Before any waiting. To an anonymous caller every limit is one of its address, so a tighter window hides this one. */
function assertCanDrain({ client: { pacer } }: Run, limit: Limit, probe: Probe): void {
  const { max } = pacer.budgetOf(limit, probe.key)
  if (max > LARGEST_BURST) throw new Skip(`The kit sends at most ${LARGEST_BURST} requests at a limit.`, 'contract')
  const others = pacer.chargesOf(probe.demand).filter(([other]) => other.limit !== limit)
  const isHidden = others.some(([other]) => (other.limit.isQuota || !limit.isQuota) && other.max <= max)
  if (isHidden) throw new Skip('Another limit is reached first.', 'circumstance')
}

/** False if the window passed before the kit could tell. */
async function drainAndJudge(run: Run, limit: Limit, probe: Probe, paying: Probe | undefined): Promise<boolean> {
  const { pacer } = run.client
  await pacer.idle(paying ? [probe.demand, paying.demand] : [probe.demand])
  const burst = new Burst(run, pacer.budgetOf(limit, probe.key), [probe])
  const { max } = burst.budget
  await burst.drain()
  const { admitted, ceiling, before, refusal } = burst
  demand(admitted <= ceiling, `at most ${max} to pass without a key`, burst.lastAdmitted, `${admitted} passed`)
  if (!refusal) return false
  // Others at this address may have used a quota.
  const isEnough = admitted + before.possibly >= max
  const Verdict = limit.isQuota && !run.target.isBorrowed ? Warning : Failure
  if (!isEnough)
    throw new Verdict(`${max} to pass without a key`, refusal, `a refusal after ${admitted + before.possibly}`)

  const forged = await probe.send(forgedHeaders())
  const keyed = paying && burst.roomFor(paying) > 0 ? await paying.send() : undefined
  if (keyed)
    demand(paying?.admitted(keyed), `a result for a key at this address, while ${limit.name} is used up`, keyed)
  if (!(await burst.confirm(1))) return false
  if (!probe.admitted(forged)) return true
  if (!limit.isQuota && forged.receivedAt - burst.startedAt >= limit.windowMs) return false
  // A bucket may have gained a token for it.
  const refill = limit.algorithm === 'bucket' ? refillWithin(burst.budget, performance.now() - refusal.sentAt) : 0
  for (let count = 0; count < refill; count++) if (!probe.admitted(await probe.send(forgedHeaders()))) return true
  throw new Failure(`a refusal with a forged X-Forwarded-For too, while ${limit.name} is used up`, forged)
}

export const anonymousLimitCheck = defineChecks(
  {
    id: 'limits.anonymous',
    rule: 'Callers without a key have the declared budget for their address, which a key at that address does not share.',
    needs: 'auth.anonymous with scopes; limits',
  },
  (run) => {
    const { plan } = anonymousKey(run)
    const limits = run.contract.limits.filter((limit) => !countsNewKeys(limit) && isMetered(limit, plan))
    declared(limits.length > 0, 'limits')
    return limits.toSorted((a, b) => Number(a.isQuota) - Number(b.isQuota))
  },
  async (run, limit) => {
    const { pacer } = run.client
    assertHasTimeFor(run, limit)
    if (limit.isQuota && !run.target.allow.exhaust?.includes(limit.name)) {
      throw new Skip(`Needs allow.exhaust to name ${limit.name}, which outlasts the run.`, 'allow')
    }
    pacer.draining = limit
    try {
      const probe = await probeOf(run, limit, anonymousKey(run))
      assertCanDrain(run, limit, probe)
      const paying = takesKeys(run.target) ? await withKey(run, probe, run.target.key) : undefined
      for (let tries = limit.isQuota ? 1 : TRIES; tries > 0; tries--) {
        if (await drainAndJudge(run, limit, probe, paying)) return
      }
      throw new Skip(
        'The window passed before the kit could tell. Use a longer one, or raise the other limits.',
        'circumstance',
      )
    } finally {
      pacer.draining = undefined
    }
  },
)
