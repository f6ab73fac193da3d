import { setTimeout as sleep } from 'node:timers/promises'
import type { LoadOptions } from './options.js'

export type Pace = Pick<LoadOptions, 'durationMs' | 'rampMs' | 'connections' | 'rate'>

export interface Driving {
  /** On the clock of `performance.now()`, as `dueAt` is. */
  startedAt: number
  /** Makes one call, and never rejects. */
  call(dueAt: number): Promise<void>
  /** No call begins after it. */
  stop: AbortSignal
  /** A call that has waited this long for a connection is given up. */
  patienceMs: number
}

/** How long after the end a call that is overdue may still be sent. */
export const LAST_CALL = 2000

/** How many calls of a rate are due before this time. Without a rate there is no bound. */
export function callsDueBy({ rate, rampMs = 0 }: Pace, time: number): number {
  if (rate === undefined) return Number.POSITIVE_INFINITY
  if (time <= 0) return 0
  const atFullRate = time < rampMs ? time ** 2 / (2 * rampMs) : time - rampMs / 2
  return Math.ceil((atFullRate * rate) / 1000)
}

export function callsPlanned(pace: Pace): number {
  return callsDueBy(pace, (pace.rampMs ?? 0) + pace.durationMs)
}

function dueTimeOf(index: number, rate: number, rampMs: number): number {
  const atFullRate = (index * 1000) / rate
  return atFullRate < rampMs / 2 ? Math.sqrt(2 * rampMs * atFullRate) : atFullRate + rampMs / 2
}

/** Ends when every call has, and says how many were due and never sent. */
export function drive(pace: Pace, driving: Driving): Promise<number> {
  return pace.rate === undefined ? withoutPause(pace, driving) : atRate(pace, pace.rate, driving)
}

async function withoutPause({ connections, rampMs = 0, durationMs }: Pace, driving: Driving): Promise<number> {
  const { startedAt, call, stop } = driving
  const endsAt = startedAt + rampMs + durationMs
  const keepCalling = async (): Promise<void> => {
    while (!stop.aborted && performance.now() < endsAt) await call(performance.now())
  }
  const callers: Promise<void>[] = []
  while (callers.length < connections && !stop.aborted) {
    const wait = startedAt + (rampMs * callers.length) / connections - performance.now()
    if (wait > 0) await sleep(wait, undefined, { signal: stop }).catch(() => undefined)
    callers.push(keepCalling())
  }
  await Promise.all(callers)
  return 0
}

/** The backlog is only the number of the next call, so it takes no memory however long it grows. */
async function atRate(pace: Pace, rate: number, { startedAt, call, stop, patienceMs }: Driving): Promise<number> {
  const { connections, rampMs = 0, durationMs } = pace
  const planned = callsPlanned(pace)
  const closesAt = rampMs + durationMs + LAST_CALL
  const inFlight = new Set<Promise<void>>()
  let [next, sent] = [0, 0]
  let wake = (): void => {}
  const elapsed = (): number => performance.now() - startedAt
  const nap = (until: number): Promise<void> =>
    new Promise((resolve) => {
      const timer = setTimeout(resolve, Math.max(1, until - elapsed()))
      wake = () => {
        clearTimeout(timer)
        resolve()
      }
    })
  stop.addEventListener('abort', () => wake())

  while (!stop.aborted && elapsed() < closesAt) {
    next = Math.max(next, callsDueBy(pace, elapsed() - patienceMs))
    if (next >= planned) break
    const due = dueTimeOf(next, rate, rampMs)
    if (inFlight.size >= connections) await nap(closesAt)
    else if (due > elapsed()) await nap(due)
    else {
      const calling: Promise<void> = call(startedAt + due).then(() => {
        if (inFlight.size >= connections) wake()
        inFlight.delete(calling)
      })
      inFlight.add(calling)
      next++
      sent++
    }
  }
  const unsent = (stop.aborted ? next : planned) - sent
  await Promise.all(inFlight)
  return unsent
}
