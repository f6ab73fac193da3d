import { SetupError } from '../config/document.js'
import { CutShort, Failure, OutOfTime, QuotaSkip, Skip, undeclared, Warning } from '../verdict.js'
import { NoReply } from '../wire/http.js'
import type { Check, Trial } from './check.js'
import { Lookout } from './foreign-use/lookout.js'
import { disturbanceBehind, foreignUse, keysInUse, mayShareKeys } from './foreign-use/suspicion.js'
import { assertNotForQuota } from './quota-refusals.js'
import type { Run } from './run.js'

/** How one trial ended. Nothing in it is masked yet. */
export interface Outcome {
  id: string
  check: Check
  /** What a pass measured. */
  note?: string
  /** What it threw, unless it passed. */
  verdict?: Error
  /** Why its failure is only a suspicion. */
  doubt?: string
  /** The check that has to run first for its failure to show. */
  after?: string
  durationMs: number
}

const MOST_SILENCES = 3
const OF_LIMITS = /^(limits\.|batch\.counting)/
/** A first look that has no time for these has not given a verdict. */
const ESSENTIAL = /^(auth\.|door\.|protocol\.(?!sdk-client)|isolation\.)/

export function isSelected(id: string, prefixes: string[] | undefined): boolean {
  return prefixes?.some((prefix) => id.startsWith(prefix) || prefix.startsWith(`${id}:`)) ?? true
}

/** Runs checks in order. The first one connects, and without it no other can run. */
export async function runAll(
  run: Run,
  checks: Check[],
  only: string[] | undefined,
  onOutcome: (outcome: Outcome) => void,
): Promise<Outcome[]> {
  const outcomes: Outcome[] = []
  let obstacle: Skip | undefined
  let silences = 0
  /** Failures that another user of the keys could have caused. They are told at the end, when that is known. */
  const suspects: Outcome[] = []
  let lookout: Lookout | undefined

  /** A server that has gone fails one check, and not each that follows. */
  function heedSilence(outcome: Outcome): void {
    const { verdict } = outcome
    if (!verdict) silences = 0
    if (!(verdict instanceof NoReply)) return
    const isGone = verdict.code === 'ECONNREFUSED'
    if (++silences >= MOST_SILENCES || isGone) obstacle = new CutShort('The server has stopped answering.')
    if (isGone && silences > 1) outcome.verdict = obstacle
    else if (isGone) outcome.after = outcomes.findLast(({ verdict }) => !(verdict instanceof Skip))?.id
  }

  run.notes.push(...(run.target.notes ?? []))
  run.wants = (id) => isSelected(id, only)
  const selected = checks.filter((check, index) => index === 0 || run.wants(check.id))
  for (const check of selected) {
    const connects = check === checks[0]
    if (check === selected[1] && !obstacle) {
      for (const { prepare } of selected) await prepare?.(run).catch(() => undefined)
    }
    for (const [id, trial] of obstacle ? [[check.id, async () => {}] as const] : await trialsOf(run, check)) {
      if (!connects && !run.wants(id)) continue
      const outcome = obstacle ? { id, check, verdict: obstacle, durationMs: 0 } : await attempt(run, check, id, trial)
      if (connects && outcome.verdict instanceof SetupError) throw outcome.verdict
      heedSilence(outcome)
      const blocks = connects && outcome.verdict !== undefined
      if (blocks) obstacle = new Skip(`Needs ${check.id} to pass.`, 'circumstance')
      if (!obstacle) await run.client.sessions.endSpare()
      if (!blocks && !run.wants(id)) continue
      outcomes.push(outcome)
      const disturbance = mayShareKeys(run) && disturbanceBehind(run, id, outcome.verdict)
      if (disturbance) suspects.push(outcome)
      else onOutcome(outcome)
      const isBlamed = !(outcome.verdict instanceof Warning || outcome.doubt)
      if (disturbance === 'holdings' && isBlamed) lookout ??= new Lookout(run)
      if (!obstacle) await lookout?.watchIfDue()
    }
  }

  // Which tools, limits and scenarios a check has is known only now.
  for (const prefix of obstacle ? [] : (only ?? [])) {
    const check = selected.find(({ id }) => prefix.startsWith(`${id}:`))
    if (!check || outcomes.some(({ id }) => isSelected(id, [prefix]))) continue
    const verdict = new CutShort(`--only names ${prefix}, and ${check.id} has no such result here.`)
    outcomes.push({ id: prefix, check, verdict, durationMs: 0 })
  }

  const { evidence } = foreignUse(run)
  if (evidence) run.notes.push(`Something else is using these keys. ${evidence}`)
  for (const outcome of suspects) {
    if (evidence) outcome.verdict = keysInUse()
    onOutcome(outcome)
  }
  return outcomes
}

async function attempt(run: Run, check: Check, id: string, trial: Trial): Promise<Outcome> {
  const { cuts, refusals } = run.client
  const before = { at: performance.now(), cuts: cuts.length, refusals: refusals.length }
  const outcome: Outcome = { id, check, durationMs: 0 }
  try {
    const note = await trial().catch(async (error) => {
      if (error instanceof Failure && !id.startsWith('limits.')) await assertNotForQuota(run, error.reply)
      throw error
    })
    if (typeof note === 'string') outcome.note = note
  } catch (error) {
    run.progress.signal.throwIfAborted()
    outcome.verdict = error instanceof Skip ? weighed(id, cuts[before.cuts] ?? error) : (error as Error)
    if (error instanceof Failure) {
      Object.assign(outcome, { after: error.after, doubt: check.doubt?.(run, id.slice(check.id.length + 1)) })
    }
  }
  for (const reply of refusals.slice(before.refusals)) run.occasions.set(reply, id)
  return { ...outcome, durationMs: Math.round(performance.now() - before.at) }
}

/** Whether a skip leaves the run incomplete depends on its check. One of a limit may well run into another limit. */
function weighed(id: string, skip: Skip): Skip {
  const isForRoom = skip instanceof QuotaSkip || skip instanceof CutShort
  if (isForRoom && OF_LIMITS.test(id)) return new Skip(skip.message, 'circumstance', skip.reply)
  return skip instanceof OutOfTime && ESSENTIAL.test(id) ? new CutShort(skip.message) : skip
}

async function trialsOf(run: Run, check: Check): Promise<[string, Trial][]> {
  const { cuts } = run.client
  const earlierCuts = cuts.length
  try {
    const trials = await check.trials(run)
    if (typeof trials === 'function') return [[check.id, trials]]
    if (trials.length === 0) throw undeclared('anything that it applies to')
    return trials.map(([subject, trial]) => [`${check.id}:${subject}`, trial])
  } catch (error) {
    const verdict = error instanceof Skip ? (cuts[earlierCuts] ?? error) : error
    return [[check.id, () => Promise.reject(verdict)]]
  }
}
