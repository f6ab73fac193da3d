import { selects } from '../../config/limit.js'
import type { Key } from '../../config/target.js'
import { counted, inSeconds, millisecondsOf } from '../../config/units.js'
import type { JsonObject } from '../../json.js'
import { stateIn } from '../../limits/announced.js'
import { type Check, defineChecks, perRun } from '../../run/check.js'
import type { Tool } from '../../tools/tool.js'
import { demand, Failure, orSkip, Skip } from '../../verdict.js'
import type { Reply } from '../../wire/http.js'
import { InvalidField, rateLimitFieldsOf } from '../../wire/rate-limit-fields.js'
import { waitToldBy } from '../../wire/sentences.js'
import { shownFields } from '../limits/headers.js'
import { callProbe, type Probe, repeatableTools } from '../limits/probes.js'
import { outsidersOf, sharersOf } from '../limits/subjects.js'
import { type Crowd, Crowds, lengthOf } from './crowds.js'
import { demandStyle, NO_WAIT } from './refusal.js'
import { largestWave, waitForRoom } from './room.js'
import { type CapSubject, capSubjects } from './subjects.js'

const ROUNDS = 6
/** So many crowds must each show too many calls at once, as one may be a freak of timing. */
const PROOFS = 3
/** So many refusals must each claim a free place, as one may be freed between a refusal and its header. */
const CLAIMS = 5

const opened = perRun(() => new Map<string, Promise<Crowds>>())

function runningCheck(
  description: Pick<Check, 'id' | 'rule'>,
  applies: (subject: CapSubject) => boolean,
  trial: (crowds: Crowds) => Promise<string | undefined>,
): Check {
  return defineChecks(
    { ...description, needs: 'a limit that counts running' },
    (run) => capSubjects(run, 'running').filter(applies),
    async (run, subject) => {
      if (!opened(run).has(subject.name)) opened(run).set(subject.name, Crowds.open(run, subject))
      return trial(await (opened(run).get(subject.name) as Promise<Crowds>))
    },
  )
}

function noOverlap({ tool, workTime }: Crowds): Skip {
  const reason =
    workTime === undefined
      ? 'may have ended before they could overlap'
      : 'were all served, but slowly enough to have taken turns. The server, or something before it, may queue them'
  return new Skip(`Not proved: the calls of ${tool.name} ${reason}.`, 'circumstance')
}

/** Sends more calls than the limit allows until one is refused. Fails if their times show that too many ran. */
async function refusalAmong(crowds: Crowds, probes: Probe[], who = ''): Promise<Reply | undefined> {
  const sent: Crowd[] = []
  const overfull = (): Crowd[] => sent.filter((crowd) => crowds.isOverfull(crowd))
  while (sent.length < ROUNDS && overfull().length < PROOFS) {
    const crowd = await crowds.send(probes)
    sent.push(crowd)
    if (crowd.refusal && !crowds.isOverfull(crowd)) return crowd.refusal
  }
  const { served } = overfull()[PROOFS - 1] ?? {}
  if (!served) return undefined
  const times = `${inSeconds(lengthOf(served))}, though each runs for ${inSeconds(crowds.workTime ?? 0)} or more`
  const expected = `at most ${counted(crowds.subject.max, 'call')} at once${who}`
  throw new Failure(expected, served.at(-1), `${served.length} were served within ${times}`)
}

async function checkAllowed(crowds: Crowds): Promise<string> {
  const { max, binds } = crowds.subject
  const size = binds ? max : max + 1
  for (let round = 0; round < PROOFS; round++) {
    const crowd = await crowds.demandServed(crowds.of(size), `a result for each of ${counted(size, 'call')} at once`)
    if (binds || max === 0 || crowds.isOverfull(crowd)) return `All ${size} were served.`
  }
  throw noOverlap(crowds)
}

/** Whether RateLimit says that this limit has room, and names no other that could have refused. */
function claimsRoom({ run, subject, key }: Crowds, refusal: Reply): boolean {
  const fields = rateLimitFieldsOf(refusal)
  if (fields instanceof InvalidField || !stateIn(run.contract, fields, subject.cap, key.plan)) return false
  return fields.states.every(({ remaining }) => remaining > 0)
}

async function demandNoRoomClaimed(crowds: Crowds, first: Reply): Promise<void> {
  const { cap, max } = crowds.subject
  let refusal: Reply | undefined = first
  for (let claims = 1; refusal && claimsRoom(crowds, refusal); claims++) {
    const received = `more than 0 in each of ${CLAIMS} refusals. The last had ${shownFields(refusal)}`
    demand(claims < CLAIMS, `r=0 in a refusal by ${cap.name}`, refusal, received)
    refusal = await refusalAmong(crowds, crowds.of(max + 1))
  }
}

async function checkRefused(crowds: Crowds): Promise<string> {
  const { run, subject, fillers } = crowds
  const { cap, max } = subject
  // Only a refusal with just one call too many in flight shows the number.
  const exact = await refusalAmong(crowds, crowds.of(max + 1))
  // A count that is not atomic shows in a larger crowd, and a quick tool may be refused only there.
  const size = Math.min(2 * max + 2, ...fillers.map(({ demand }) => largestWave(run, demand)))
  const refusal = (max > 0 && (await refusalAmong(crowds, crowds.of(size)))) || exact
  if (max === 0) demand(refusal, 'a refusal, as the limit is 0', undefined, 'a result')
  if (!refusal) throw noOverlap(crowds)

  const notes = demandStyle(run, subject, refusal, 'too_many_running')
  const told = waitToldBy(refusal)
  if (max > 0 && (told !== undefined || refusal.status === 429 || run.contract.errorCodes)) {
    const seconds = cap.retryAfter ? Math.ceil(millisecondsOf(cap.retryAfter) / 1000) : undefined
    demand(told !== undefined && told === (seconds ?? told), `a wait of ${seconds ?? 'whole'} seconds`, refusal)
  } else if (max > 0) notes.push(NO_WAIT)
  if (run.contract.http.rateLimitHeaders) await demandNoRoomClaimed(crowds, refusal)
  if (!exact) throw noOverlap(crowds)
  return [`Refused with ${max + 1} in flight.`, ...notes].join(' ')
}

/** Inputs that fail for free, at different steps of a call. */
function failingInputs({ fuzz, takesCap, cost }: Tool, input: JsonObject): JsonObject[] {
  const [field] = Object.keys(input).filter((name) => name !== 'maxCredits')
  return [
    ...(fuzz && field ? [{ ...input, [field]: { wrong: 'type' } }] : []),
    ...(takesCap && cost ? [{ ...input, maxCredits: 0 }] : []),
  ]
}

async function checkFreed(crowds: Crowds): Promise<string | undefined> {
  const { run, subject, key, tool } = crowds
  const full = crowds.of(subject.max)
  await crowds.demandServed(full, `a result for each of ${counted(subject.max, 'call')} at once`)
  await crowds.demandServed(full, 'every place to be free again after calls that were served')
  const caller = run.callerFor(key)
  const inputs = failingInputs(tool, await caller.resources.inputFor(tool, { lean: true }))
  if (inputs.length === 0) return 'Tried only after results, as the kit has no way to make the tool fail.'
  for (const input of inputs) {
    await waitForRoom(run, [{ key, messages: 1, tools: [tool.name] }])
    await caller.call(tool, input, { key, purpose: 'burst', aimsAt: subject.cap })
  }
  await crowds.demandServed(full, 'every place to be free again after calls that failed')
  return undefined
}

/** Undefined where all is proved. Whatever shares the limit is refused with the holder, and nothing else is. */
async function doubtAboutHolder(crowds: Crowds): Promise<Skip | undefined> {
  const { run, subject, key, tool, fillers } = crowds
  const { cap, max } = subject
  const main = fillers[0] as Probe
  const probeOf = (other: Key, called = tool): Promise<Probe> => callProbe(run, other, called, 1)
  const toolsWhere = (isSelected: boolean): Tool[] =>
    repeatableTools(run, (one) => one !== tool && selects(cap, one) === isSelected).slice(0, 1)
  const at = (url: string): Probe => ({ ...main, label: url, send: (extra) => main.send({ ...extra, url }) })

  async function shares(probe: Probe): Promise<void> {
    const who = `, counting ${probe.label}`
    if (!(await refusalAmong(crowds, [...crowds.of(max), probe], who))) throw noOverlap(crowds)
  }
  async function isApart(probe: Probe): Promise<void> {
    const expected = `a result for each of ${counted(max, 'call')} at once, and for ${probe.label} beside them`
    await crowds.demandServed([...crowds.of(max), probe], expected)
    if (crowds.workTime === undefined) throw noOverlap(crowds)
  }
  const [sharer] = sharersOf(run, cap, key)
  const { nearest, needed } = cap.per === 'ip' ? { nearest: undefined, needed: '' } : outsidersOf(run, cap, key)
  const trials = [
    ...(sharer ? [async () => shares(await probeOf(sharer))] : []),
    ...run.target.urls.slice(1).map((url) => () => shares(at(url))),
    ...toolsWhere(true).map((other) => async () => shares(await probeOf(key, other))),
    ...(nearest ? [async () => isApart(await probeOf(nearest))] : []),
    ...toolsWhere(false).map((other) => async () => isApart(await probeOf(key, other))),
  ]
  const doubts: Skip[] = []
  if (!sharer && cap.per !== 'key') doubts.push(new Skip(`Needs a second key of the ${cap.per}.`, 'circumstance'))
  if (!nearest && needed) doubts.push(new Skip(`Needs ${needed}.`, 'circumstance'))
  for (const trial of trials) {
    const outcome = await orSkip(trial)
    if (outcome) doubts.push(outcome)
  }
  return doubts[0]
}

const hasPlaces = ({ binds, max }: CapSubject): boolean => binds && max > 0

export const runningChecks = [
  runningCheck(
    {
      id: 'limits.running-allowed',
      rule: 'The declared number of calls is served at once, and one more where the limit does not bind.',
    },
    (subject) => !subject.binds || hasPlaces(subject),
    checkAllowed,
  ),
  runningCheck(
    {
      id: 'limits.running-refused',
      rule: 'One call more than may run at once is refused, in the declared style, with the declared wait, and with r=0 if RateLimit names the limit.',
    },
    ({ binds }) => binds,
    checkRefused,
  ),
  runningCheck(
    { id: 'limits.running-freed', rule: 'A call gives its place back, whether it was served or failed.' },
    hasPlaces,
    checkFreed,
  ),
  runningCheck(
    {
      id: 'limits.running-holder',
      rule: "The holder's keys, the instances and the selected tools share the places. Other holders and tools do not.",
    },
    hasPlaces,
    async (crowds) => {
      const doubt = await doubtAboutHolder(crowds)
      if (doubt) throw doubt
      return undefined
    },
  ),
]
