import type { Limit } from '../config/limit.js'
import { counted, inSeconds } from '../config/units.js'
import { mostAdmitted } from '../limits/bounds.js'
import type { Run } from '../run/run.js'
import { advise, CutShort, demand, Failure, Skip } from '../verdict.js'
import { holdersOf, isKnown } from './ceiling.js'
import { SERVED_RATE, whyUnlike } from './comparison.js'
import { type Comparison, type Counts, callsIn, type KitFigures, type LoadFigures } from './figures.js'
import type { Measurement } from './measure.js'
import type { Baseline } from './options.js'
import { describeStrain, excusableMs, isBoundByKit, isSaturated } from './strain.js'
import { amountOf } from './tables.js'

/** With fewer, not even one call stands for the slowest hundredth. */
const LEAST_FOR_P99 = 100

function describeCounts({ served, refused, errors, lost }: Counts): string {
  return `${served} served, ${refused} refused, ${counted(errors, 'error')}, ${lost} lost`
}

function notTheServers(finding: string, kit: KitFigures): CutShort {
  const cure = 'Send less, or run the kit on a machine with more room.'
  return new CutShort(`${finding}, but the kit itself could not keep the pace: ${describeStrain(kit)}. ${cure}`)
}

export function judgeLimit(run: Run, limit: Limit, { answers, elapsedMs, figures }: Measurement): string {
  if (!isKnown(run, limit)) throw new Skip('Needs plan in the target, as this limit depends on it.', 'key')
  if (figures.total.served === 0) throw new Skip('Nothing was admitted: the budget was used up before.', 'circumstance')
  const budgets = [...answers.usage].filter(([budget]) => budget.limit === limit)
  const now = performance.now()
  const mayReset = run.client.clock.resetBetween(limit.period, now - elapsedMs, now) !== undefined
  const notes = budgets.map(([budget, { admitted }]) => {
    const ceiling = mostAdmitted(budget, elapsedMs, mayReset) * holdersOf(run, limit)
    demand(admitted <= ceiling, `at most ${ceiling} in ${inSeconds(elapsedMs)}`, undefined, `${admitted} admitted`)
    return `${admitted} of at most ${ceiling}`
  })
  // A slow server admits more than `max` over several windows, and yet never meets the limit.
  if (figures.total.refused === 0 || budgets.every(([{ max }, { before, admitted }]) => before + admitted < max)) {
    throw new Skip('The load never reached this limit, so it proves nothing of it.', 'circumstance')
  }
  return `Admitted ${notes.join(', ')}.`
}

export function judgeErrors({ answers: { serverError, loss }, figures: { total } }: Measurement): string {
  demand(!serverError, 'no 5xx', serverError)
  const answered = callsIn(total) - total.lost
  demand(!loss, 'an answer to each', undefined, `${answered} answers, ${total.lost} lost. The first: ${loss?.message}`)
  return `${answered} answers, ${total.served} of them results.`
}

/** An error may be a rule of the service, such as one vote a member. So errors fail a tool only where they outnumber its results. */
export function judgeService({ answers, parts, figures: { total, tools, stoppedEarly } }: Measurement): string {
  const findings = tools.map((tool, index) => {
    const name = parts[index]?.name ?? ''
    const received = `${tool.name}: ${describeCounts(tool)}`
    return { ...tool, received, error: answers.errors.get(name), fault: answers.faults.get(name) }
  })
  for (const { name, served, errors, lost, received, error, fault } of findings) {
    demand(!fault, `no internal error from ${name}`, fault, received)
    demand(served > 0 || errors + lost === 0, `a result from ${name}`, error, received)
    demand(errors <= served, `more results than errors from ${name}`, error, received)
  }
  if (stoppedEarly) throw new CutShort(`${stoppedEarly} Choose a lower --rate or a shorter --duration.`)
  if (total.served === 0) {
    throw new CutShort(
      `Nothing was served: all ${total.refused} calls were refused. Try again when the keys have room.`,
    )
  }
  for (const { name, received, error } of findings)
    advise(!error, `a result or a refusal from ${name}`, error, received)
  for (const { name, served, received } of findings) advise(served > 0, `a result from ${name}`, undefined, received)
  return `${describeCounts(total)}.`
}

export function judgeLatency({ figures, fastestMs }: Measurement, timeoutMs: number): string {
  const { total, goals, kit, settings } = figures
  if (!total.servedLatency) throw new CutShort('Nothing was served, so there is no latency to judge.')
  const { p50, p90, p99, max } = total.servedLatency
  const most = goals.maxP99Ms ?? timeoutMs
  const found = `p50 ${p50} ms, p90 ${p90} ms, p99 ${p99} ms, slowest ${max} ms, over ${counted(total.served, 'served call')}`
  // A pause delays only some calls. Only a kit that is swamped by its rate delays the fastest too.
  const isSwamped = settings.rate !== null && isSaturated(kit)
  const mayBeKits = p99 - excusableMs(kit) <= most && (fastestMs <= most || isSwamped)
  if (p99 > most && mayBeKits) throw notTheServers(`The p99 was ${p99} ms`, kit)
  demand(p99 <= most, `a p99 of at most ${most} ms`, undefined, found)
  if (goals.maxP99Ms !== undefined && total.served < LEAST_FOR_P99) {
    const cure = 'Run for longer, or use keys with more room.'
    throw new CutShort(`Too few calls were served to judge a p99, which takes ${LEAST_FOR_P99}: ${found}. ${cure}`)
  }
  return `${found}.`
}

export function judgePace({ unsent, total, kit, settings, stoppedEarly }: LoadFigures): string {
  const sent = callsIn(total)
  if (stoppedEarly) throw new CutShort(stoppedEarly)
  if (unsent === 0) return `All ${sent} calls were sent.`
  const finding = `${unsent} of ${sent + unsent} calls were never sent`
  if (isSaturated(kit)) throw notTheServers(finding, kit)
  const cause = `the server had not answered on any of ${counted(settings.connections, 'connection')}`
  throw new Failure(`answers that keep up with ${settings.rate} calls a second`, undefined, `${finding}, as ${cause}`)
}

export function judgeFloor(figures: LoadFigures, floor: number, impossibility: string | undefined): string {
  const { total, kit, stoppedEarly } = figures
  if (stoppedEarly) throw new CutShort(stoppedEarly)
  const found = `${total.servedRate} calls were served a second`
  if (total.servedRate >= floor) return `${found}.`
  if (!impossibility && isBoundByKit(figures)) throw notTheServers(found, kit)
  const received = [`${found} (${describeCounts(total)})`, impossibility].filter(Boolean).join('. ')
  throw new Failure(`at least ${floor} served calls a second`, undefined, received)
}

export function judgeAgainst(baseline: Baseline, figures: LoadFigures): string {
  const { comparisons = [], kit, stoppedEarly } = figures
  const obstacle = stoppedEarly ?? whyUnlike(baseline, figures)
  if (obstacle) throw new CutShort(obstacle)
  const mayBeKits = ({ figure, unit, now, bound }: Comparison): boolean =>
    figure === SERVED_RATE ? isBoundByKit(figures) : unit === 'ms' && now - excusableMs(kit) <= bound
  const worse = comparisons.filter(({ isWorse }) => isWorse)
  const changes = worse.map(
    ({ figure, unit, baseline: before, now, bound }) =>
      `${figure} went from ${amountOf(before, unit)} to ${amountOf(now, unit)}, past ${amountOf(bound, unit)}`,
  )
  if (worse.length > 0 && worse.every(mayBeKits)) throw notTheServers(`The ${changes.join('; ')}`, kit)
  demand(worse.length === 0, `figures within the tolerance of ${baseline.file}`, undefined, changes.join('; '))
  if (!comparisons.some(({ unit }) => unit === 'ms')) {
    throw new CutShort('Too few calls were served to compare latency. Run both for longer, or use keys with more room.')
  }
  return `${counted(comparisons.length, 'figure')} within the tolerance of ${baseline.file}.`
}
