import { groupBy, type Judge, type Outage } from '../evidence.js'
import { RECOVER_WITHIN_MS } from '../service-judges.js'
import { databaseTime, type LimitsEvidence, type Run } from './evidence.js'

export const LEASE_MS = 10_000
const RENEWAL_MS = LEASE_MS / 4
export const FREED_WITHIN_MS = 15_000

/** An outage that may outlast a lease makes a live call look dead, until its instance has renewed the lease. */
function mayHaveLapsed(outages: Outage[], { startedAt }: Run, time: number): boolean {
  return outages.some(
    ({ from, downAt, until }) =>
      until - from > LEASE_MS - RENEWAL_MS &&
      startedAt < downAt &&
      time > downAt &&
      time < until + RECOVER_WITHIN_MS + RENEWAL_MS,
  )
}

function runningHolds({ rules, runs, outages }: LimitsEvidence): string[] {
  const max = rules.find(({ counts }) => counts === 'running')?.max as number
  return [...groupBy(runs, ({ account }) => account)].flatMap(([account, own]) => {
    const runningAt = (time: number): Run[] =>
      own.filter((run) => run.startedAt <= time && time < run.endedAt && !mayHaveLapsed(outages, run, time))
    const most = Math.max(...own.map(({ startedAt }) => runningAt(startedAt).length))
    return most > max ? [`account ${account} had ${most} of ${max} running at once`] : []
  })
}

/** Only a kill or an outage may leave a place behind, and then nobody renews it. */
function noPlaceLeaks({ seats, departures, outages, clock }: LimitsEvidence): string[] {
  const kills = departures.filter(({ signal }) => signal === 'SIGKILL').map(({ goneAt }) => goneAt)
  const lastOrphanedAt = Math.max(
    ...[...kills, ...outages.map(({ until }) => until)].map((at) => databaseTime(clock, at)),
  )
  return seats
    .filter(({ expiresAt }) => expiresAt > lastOrphanedAt + RECOVER_WITHIN_MS + LEASE_MS)
    .map(({ id }) => `a place of ${id} is taken, and nothing runs`)
}

export const RUNNING_JUDGES: Record<string, Judge<LimitsEvidence>> = {
  'no more running than the limit': runningHolds,
  'no place leaks': noPlaceLeaks,
}

/** For each killed run, how long it was until its account's next began. */
export function freeingTimes(runs: Run[]): number[] {
  return runs
    .filter(({ wasKilled }) => wasKilled)
    .map(({ account, endedAt }) => {
      const later = runs.filter((run) => run.account === account && run.startedAt > endedAt)
      return Math.min(...later.map(({ startedAt }) => startedAt)) - endedAt
    })
}

/** For a run in which the killed calls had all the places, and a client kept asking for one. */
export const FREEING_JUDGES: Record<string, Judge<LimitsEvidence>> = {
  "a dead instance's place is freed within 15 s": ({ runs }) =>
    freeingTimes(runs)
      .filter((ms) => ms > FREED_WITHIN_MS)
      .map((ms) => `a place was ${Number.isFinite(ms) ? `freed after ${Math.round(ms)} ms` : 'never freed'}`),
}
