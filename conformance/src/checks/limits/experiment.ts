import { countsNewKeys, type Limit } from '../../config/limit.js'
import type { Key } from '../../config/target.js'
import { inSeconds } from '../../config/units.js'
import { mostAdmitted, refillWithin } from '../../limits/bounds.js'
import type { Budget } from '../../limits/budget.js'
import { perRun } from '../../run/check.js'
import type { Run } from '../../run/run.js'
import { Failure, orSkip, Skip } from '../../verdict.js'
import type { Reply } from '../../wire/http.js'
import { waitToldBy } from '../../wire/sentences.js'
import { Burst, LARGEST_BURST } from './burst.js'
import { APART, type Aspect, type Companions, companionsOf, SHARED, withKey } from './companions.js'
import { avoidReset, timeToDrain } from './pace.js'
import { type Probe, probeFor } from './probes.js'
import { assertHasTimeFor, keyOf, type Subject, sharersOf } from './subjects.js'

/** What one drain of one budget showed. Every check of the limits area reads it, as each drain takes a window. */
export interface Findings {
  burst: Burst
  /** Undefined where the aspect holds. */
  aspects: Partial<Record<Aspect, Failure | Skip>>
  overshotTwice?: boolean
  /** The answer after waiting as told. */
  recovery?: { reply: Reply; admitted: boolean; waited: number }
}

/** A new window began, or the machine was slow. Another attempt may do better. */
export class BadTiming extends Skip {
  constructor() {
    super('The window passed before the kit could tell. Use a longer window or a quieter machine.', 'circumstance')
  }
}

const experiments = perRun(() => new Map<string, Promise<Findings>>())

export function findingsOf(run: Run, subject: Subject): Promise<Findings> {
  const known = experiments(run)
  if (!known.has(subject.name)) known.set(subject.name, experiment(run, subject))
  return known.get(subject.name) as Promise<Findings>
}

export async function experiment(run: Run, subject: Subject): Promise<Findings> {
  const { limit } = subject
  const { pacer } = run.client
  assertHasTimeFor(run, limit)
  const key = keyOf(run, subject)
  if (limit.isQuota) await run.cleanUp({ keepInUse: true })
  pacer.draining = limit
  try {
    const probes = await probesToDrain(run, limit, key)
    const [main] = probes
    const budget = pacer.budgetOf(limit, main.key)
    if (limit.isQuota && budget.max <= LARGEST_BURST) {
      const demands = probes.map(({ demand }) => demand)
      await avoidReset(run, limit, timeToDrain(run, limit, demands, mostAdmitted(budget, 0) - budget.used + 1))
    }
    const companions = await companionsOf(run, limit, key, main)
    if (main.tool?.cost) await run.callerFor(key).assertCanPay(main.tool.cost * (budget.max + 2))

    const attempts = limit.isQuota ? 1 : budget.windowMs > 10_000 ? 2 : 4
    let overshot: Burst | undefined
    for (let attempt = 1; ; attempt++) {
      const findings = await observe(run, budget, probes, companions, overshot)
      const { burst, aspects } = findings
      const overshotTwice = overshot !== undefined && burst.overshot && burst.isOutOfStepWith(overshot)
      const tooSlow = !burst.inOneWindow && (!burst.refusal || burst.admitted > budget.max)
      const metTick = attempt === 1 && attempts > 1 && burst.mayHaveMetTick
      // A bucket that does hold one more takes that much longer to fill.
      if (metTick) await run.progress.wait(budget.span + budget.windowMs / budget.max, `${limit.name} to refill`)
      const unlucky = tooSlow || metTick || Object.values(aspects).some((verdict) => verdict instanceof BadTiming)
      overshot = burst.overshot ? burst : undefined
      if ((unlucky || (overshot && !overshotTwice)) && attempt < attempts) continue
      return { ...findings, overshotTwice, recovery: await recover(run, burst) }
    }
  } finally {
    pacer.draining = undefined
  }
}

/** The probe that the limit counts, with as many keys as it takes to use the limit up. */
export async function probesToDrain(run: Run, limit: Limit, key: Key): Promise<Burst['probes']> {
  const main = await probeFor(run, limit, key)
  const probes: Burst['probes'] = [main]
  if (!countsNewKeys(limit) && isHindered(run, run.client.pacer.budgetOf(limit, main.key), main)) {
    for (const sharer of sharersOf(run, limit, key)) probes.push(await withKey(run, main, sharer))
  }
  return probes
}

/** Whether a narrower limit would stop one key before this one does, so that several must share the work. */
function isHindered(run: Run, budget: Budget, probe: Probe): boolean {
  const others = run.client.pacer.chargesOf(probe.demand).filter(([other]) => other !== budget)
  const narrower = others.filter(([other]) => other.limit.per === 'key' || other.limit.per === 'user')
  return narrower.some(([other]) => other.max <= mostAdmitted(budget, budget.windowMs - 1))
}

async function observe(
  run: Run,
  budget: Budget,
  probes: Burst['probes'],
  companions: Companions,
  overshot?: Burst,
): Promise<Findings> {
  const { pacer } = run.client
  const probesOf = (aspect: Aspect): Probe[] =>
    companions[aspect] instanceof Skip ? [] : companions[aspect].filter(({ further }) => !further)
  const sideBudgets = [...SHARED, ...APART].flatMap(probesOf).flatMap(({ demand }) => pacer.chargesOf(demand))
  const windowed = sideBudgets.filter(([{ limit }]) => !limit.isQuota)
  await pacer.waitFor(windowed.map(([side]) => [side, Math.max(0, side.max - 10)]))
  await pacer.idle(probes.map(({ demand }) => demand))
  if (overshot) {
    // If a fixed window turned during that burst, none can turn half a window out of step with it.
    const { windowMs } = budget.limit
    const phase = (performance.now() - overshot.startedAt) % windowMs
    await run.progress.wait((1.5 * windowMs - phase) % windowMs, `the other half of a window of ${budget.limit.name}`)
  }
  // An exempt call that is counted after all then shows as a limit that is too tight.
  const [exempt] = probesOf('exempt')
  if (exempt && pacer.room(exempt.demand, 'burst') > 1) await exempt.send()

  const burst = new Burst(run, budget, probes)
  await burst.drain()
  const aspects: Findings['aspects'] = {}
  for (const aspect of [...SHARED, ...APART]) {
    const judge = APART.some((apart) => apart === aspect) ? judgeApart : judgeShared
    const companion = companions[aspect]
    aspects[aspect] = companion instanceof Skip ? companion : undefined
    for (const probe of burst.refusal ? probesOf(aspect) : []) {
      const verdict = await orSkip(() => judge(run, burst, probe))
      if (verdict && !(aspects[aspect] instanceof Failure)) aspects[aspect] = verdict
    }
  }
  const coverage = companions.coverage instanceof Skip ? [] : companions.coverage
  for (const probe of burst.refusal ? coverage.filter(({ further }) => further) : []) {
    if (aspects.coverage instanceof Failure) break
    const verdict = await orSkip(() => judgeShared(run, burst, probe))
    if (verdict instanceof Failure) aspects.coverage = verdict
    if (verdict instanceof BadTiming) break
  }
  return { burst, aspects }
}

const NO_ROOM = 'Another limit leaves no room to try it.'

/** The probe draws on the empty budget, so it must be refused, give or take a refill or a new window. */
async function judgeShared(_run: Run, burst: Burst, probe: Probe): Promise<Failure | Skip | undefined> {
  const { limit, max } = burst.budget
  const since = (burst.refusal as Reply).sentAt
  for (let admitted = 0; ; ) {
    await burst.waitForRoom([probe])
    // Ever more at once, to outrun any refill.
    const count = Math.min(admitted + 1, 16, burst.roomFor(probe))
    if (count < 1) return new Skip(NO_ROOM, 'circumstance')
    const replies = await Promise.all(Array.from({ length: count }, () => probe.send()))
    burst.admittedLater += replies.filter(probe.admitted).length
    if (!replies.every(probe.admitted)) return undefined
    const reply = replies.reduce((last, next) => (next.receivedAt > last.receivedAt ? next : last))
    admitted += count
    if (reply.receivedAt - burst.startedAt >= burst.longest) return new BadTiming()
    if (admitted <= refillWithin(burst.budget, reply.receivedAt - since)) continue
    // If a new fixed window began, it has room for the first probe too, unless this one has just filled it.
    const mayBeFixed = limit.algorithm !== 'sliding' && !limit.isQuota
    if ((mayBeFixed && admitted >= max) || !(await burst.confirm(1))) return new BadTiming()
    // The burst's last wave and earlier probes may have helped to fill it.
    const mayHaveFilledTwo = mayBeFixed && burst.admitted + burst.admittedLater >= 2 * max
    if (mayHaveFilledTwo && !(await passesAgain(burst, probe))) return new BadTiming()
    return new Failure(`a refusal for ${probe.label} too, while ${limit.name} is used up`, reply)
  }
}

/** A fixed window turns only once in a window's time, so it cannot explain a second pass after a second refusal. */
async function passesAgain(burst: Burst, probe: Probe): Promise<boolean> {
  if (burst.roomFor(probe) < 1) return false
  const reply = await probe.send()
  return probe.admitted(reply) && reply.receivedAt - burst.startedAt < burst.budget.limit.windowMs
}

/** The probe draws on another budget, so it must be served while this one is empty. */
async function judgeApart(run: Run, burst: Burst, probe: Probe): Promise<Failure | Skip | undefined> {
  const { limit } = burst.budget
  const since = (burst.refusal as Reply).sentAt
  // More than a refill could explain, where the other budgets have the room.
  for (let admitted = 0; admitted <= Math.min(3, refillWithin(burst.budget, performance.now() - since)); admitted++) {
    await burst.waitForRoom([probe])
    if (run.client.pacer.room(probe.demand, 'burst') < 1)
      return admitted ? undefined : new Skip(NO_ROOM, 'circumstance')
    const reply = await probe.send()
    if (!probe.admitted(reply)) return new Failure(`a result for ${probe.label}, while ${limit.name} is used up`, reply)
  }
  return (await burst.confirm(2 + refillWithin(burst.budget, performance.now() - since))) ? undefined : new BadTiming()
}

async function recover(run: Run, burst: Burst): Promise<Findings['recovery']> {
  const { limit, span } = burst.budget
  const [main] = burst.probes
  if (!burst.refusal || limit.isQuota) return undefined
  // A server may count refusals too, so only the wait in the very last one has to be enough.
  await burst.confirm(3)
  const told = waitToldBy(burst.refusal)
  const obeyed = told !== undefined && told * 1000 <= 2 * limit.windowMs + 1000
  const waited = obeyed ? told * 1000 : span
  const reason = `${limit.name} to recover, after ${obeyed ? 'its Retry-After' : 'a window'} of ${inSeconds(waited)}`
  await run.progress.wait(burst.refusal.receivedAt + waited + 25 - performance.now(), reason)
  const others = run.client.pacer.chargesOf(main.demand).filter(([other]) => other !== burst.budget)
  await run.client.pacer.waitFor(others.filter(([o]) => !o.limit.isQuota).map(([other]) => [other, other.max - 1]))
  if (burst.roomFor(main) < 1) return undefined
  const reply = await main.send()
  return { reply, admitted: main.admitted(reply), waited }
}
