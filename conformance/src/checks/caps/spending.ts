import { maxFor, selects, untilReset } from '../../config/limit.js'
import { hasFreshKeys, type Key } from '../../config/target.js'
import { counted, inSeconds } from '../../config/units.js'
import { type Check, defineChecks, perRun } from '../../run/check.js'
import type { Run } from '../../run/run.js'
import { demand, Failure, Skip } from '../../verdict.js'
import type { Reply } from '../../wire/http.js'
import { waitToldBy } from '../../wire/sentences.js'
import type { Probe } from '../limits/probes.js'
import { Drain, skewFor, toolsToDrain } from './drain.js'
import { demandExactStop, drainInOneWindow, judgeEarlyRefusal, tooSlow } from './exact.js'
import { assertMayBeFrom, demandStyle, NO_WAIT } from './refusal.js'
import { waitForRoom } from './room.js'
import { type CapSubject, capSubjects, lacking } from './subjects.js'

const CODE = 'spending_limit'
const needs = 'a limit that counts credits; credits.balance or a price; allow.spend; keys.spender'

/** What one drain showed. The checks of one limit share it, as it can be done only once. */
interface Findings {
  drain: Drain
  note: string
  /** Undefined where the holder is right. */
  ofHolder: Error | undefined
}

/** The keys of an account that is there to be held to this limit. */
function spendersFor(run: Run, subject: CapSubject): [Key, ...Key[]] {
  const { cap, plan, max } = subject
  const tools = toolsToDrain(run, subject)
  const onPlan = run.target.keys.spender.filter((key) => plan === undefined || key.plan === plan)
  const isHindered = (key: Key): boolean =>
    run.contract.caps.some((other) => {
      const isRival = other !== cap && other.counts === 'credits' && tools.some((tool) => selects(other, tool))
      return isRival && maxFor(other, key.plan) <= max
    })
  const key = onPlan.find(({ limit }) => limit === cap.name) ?? onPlan.find((one) => !one.limit && !isHindered(one))
  if (!key) throw lacking(run, subject, `a keys.spender for ${cap.name}`)
  return [key, ...onPlan.filter((other) => other !== key && other.account === key.account)]
}

/** The least alike key that must share the budget, and the most alike that must not. */
function neighboursOf(run: Run, { cap }: CapSubject, [key, ...siblings]: [Key, ...Key[]]): (Key | undefined)[] {
  const twin = siblings.find(({ user }) => user && user === key.user)
  const colleague = siblings.find(({ user }) => user && key.user && user !== key.user)
  if (cap.per === 'key') return [undefined, twin ?? siblings[0]]
  return cap.per === 'user' ? [twin, colleague] : [colleague ?? siblings[0], run.target.key]
}

async function judgeHolder(run: Run, drain: Drain, sharer?: Probe, outsider?: Probe): Promise<void> {
  const { subject, tool } = drain
  const { cap, max } = subject
  const send = async (probe: Probe): Promise<Reply | undefined> => {
    await waitForRoom(run, [probe.demand])
    const reply = await probe.send()
    if (!probe.admitted(reply)) assertMayBeFrom(run, subject, reply)
    return reply
  }
  const shared = sharer && (await send(sharer))
  if (shared && sharer.admitted(shared)) {
    if (!drain.isInOneWindow) throw tooSlow()
    throw new Failure(`a refusal for ${sharer.label} too, while ${cap.name} is used up`, shared)
  }
  const apart = outsider && (await send(outsider))
  if (apart && !outsider.admitted(apart)) {
    // The primary account has a limit of its own, which the other checks or earlier runs may have used up.
    const spentElsewhere = (run.target.allow.spend ?? 0) - run.permissions.creditsLeft - drain.spent
    const isUnused = outsider.key !== run.target.key || spentElsewhere + tool.cost <= maxFor(cap, outsider.key.plan)
    const expected = `a result for ${outsider.label}, while another ${cap.per} has spent its ${max}`
    demand(!isUnused || !hasFreshKeys(run.target), expected, apart)
    throw new Skip(`${outsider.key.label} may have used up ${cap.name} itself.`, 'circumstance', apart)
  }
  if (!drain.isInOneWindow) throw tooSlow()
  if (!outsider || (!sharer && cap.per !== 'key')) {
    throw lacking(run, subject, 'a keys.spender of three keys, two of them of one named user,')
  }
}

async function experiment(run: Run, subject: CapSubject): Promise<Findings> {
  const keys = spendersFor(run, subject)
  const neighbours = subject.max > 0 && run.wants('limits.spending-holder') ? neighboursOf(run, subject, keys) : []
  const [drain, ...probes] = await Drain.open(run, subject, keys[0], neighbours.filter(Boolean) as Key[])
  const note = await demandExactStop(run, drain, CODE)
  const [sharer, outsider] = neighbours.map((key) => probes.find((probe) => probe.key === key))
  const ofHolder = await judgeHolder(run, drain, sharer, outsider).then(
    () => undefined,
    (verdict: Error) => verdict,
  )
  return { drain, note, ofHolder }
}

const experiments = perRun(() => new Map<string, Promise<Findings>>())

function findingsOf(run: Run, subject: CapSubject): Promise<Findings> {
  if (!experiments(run).has(subject.name)) experiments(run).set(subject.name, experiment(run, subject))
  return experiments(run).get(subject.name) as Promise<Findings>
}

/** For a check that only reads the drain, whose failure `limits.spending-cap` reports. */
function afterDrain(run: Run, subject: CapSubject): Promise<Findings> {
  return findingsOf(run, subject).catch((error) => {
    if (!(error instanceof Failure)) throw error
    throw new Skip(`Needs limits.spending-cap to pass, which expected ${error.expected}.`, 'circumstance', error.reply)
  })
}

/** The shortest and the longest wait that the refusal may name. */
function waitsFor(run: Run, { span, startedAt, spentBefore }: Drain, refusal: Reply): [number, number] {
  const { period, algorithm, windowMs } = span
  if (period) {
    const exact = untilReset(period, run.client.clock.dateAt(refusal.receivedAt))
    return [exact - skewFor(span), exact + skewFor(span)]
  }
  const isAllKnown = algorithm === 'sliding' && spentBefore === 0 && (!span.isQuota || hasFreshKeys(run.target))
  return [isAllKnown ? startedAt + windowMs - refusal.receivedAt - 1000 : 0, 1.05 * windowMs + 2000]
}

async function judgeWait(run: Run, drain: Drain, refusal: Reply): Promise<string[]> {
  const { subject, span, probe, tool } = drain
  if (tool.cost > subject.max) return []
  const seconds = waitToldBy(refusal)
  if (seconds === undefined && !run.contract.errorCodes) return [NO_WAIT]
  const wait = (seconds ?? Number.NaN) * 1000
  const [least, most] = waitsFor(run, drain, refusal)
  demand(
    wait >= least && wait <= most,
    `a retryAfter of ${inSeconds(Math.max(0, least))} to ${inSeconds(most)}`,
    refusal,
  )
  if (span.isQuota) return []
  await run.progress.wait(refusal.receivedAt + wait + 25 - performance.now(), `${span.name} to recover`)
  await waitForRoom(run, [probe.demand])
  const reply = await probe.send()
  demand(probe.admitted(reply), `a result after the retryAfter of ${inSeconds(wait)}`, reply)
  return [`Served again after ${inSeconds(wait)}.`]
}

async function checkRefusal(run: Run, subject: CapSubject): Promise<string | undefined> {
  const { drain } = await afterDrain(run, subject)
  const { refusal } = drain
  if (!refusal) throw tooSlow()
  const notes = [...demandStyle(run, subject, refusal, CODE), ...(await judgeWait(run, drain, refusal))]
  return notes.join(' ') || undefined
}

async function checkUnbound(run: Run, subject: CapSubject): Promise<string> {
  const [drain] = await Drain.open(run, subject, spendersFor(run, subject)[0])
  await drainInOneWindow(drain, subject.max)
  if (drain.refusal) judgeEarlyRefusal(run, drain, CODE, `no refusal, as ${subject.name} does not bind`)
  return `Spent ${counted(drain.spent, 'credit')}, which a max of ${subject.max} would not allow.`
}

function spendingCheck(
  id: string,
  rule: string,
  applies: (subject: CapSubject) => boolean,
  trial: (run: Run, subject: CapSubject) => Promise<unknown>,
): Check {
  const description = { id, rule, needs, usesUp: "the account's limit on credits" }
  return defineChecks(description, (run) => capSubjects(run, 'credits').filter(applies), trial)
}

export const spendingChecks = [
  spendingCheck(
    'limits.spending-cap',
    'Spending stops just when the limit has no room for another call of any paid tool, also for calls at once. A refusal spends nothing.',
    ({ binds }) => binds,
    async (run, subject) => (await findingsOf(run, subject)).note,
  ),
  spendingCheck(
    'limits.spending-holder',
    "The holder's keys share a limit on credits, and another holder's do not.",
    ({ binds, max }) => binds && max > 0,
    async (run, subject) => {
      const { ofHolder } = await afterDrain(run, subject)
      if (ofHolder) throw ofHolder
    },
  ),
  spendingCheck(
    'limits.spending-refusal',
    'The refusal has its code, and a wait that ends when credits are free again. Without errorCodes, only its sentence and a wait that it gives are judged.',
    ({ binds }) => binds,
    checkRefusal,
  ),
  spendingCheck(
    'limits.spending-unbound',
    'A limit on credits that is not enforced, or has no number for the plan, refuses nothing. That plan needs a spender too.',
    ({ binds }) => !binds,
    checkUnbound,
  ),
]
