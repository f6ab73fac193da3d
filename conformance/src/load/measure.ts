import { setTimeout as sleep } from 'node:timers/promises'
import { counted, inSeconds } from '../config/units.js'
import type { Demand } from '../limits/pacer.js'
import { numeralsIn } from '../run/ids.js'
import type { Run } from '../run/run.js'
import { excerpt } from '../wire/evidence.js'
import { Transport } from '../wire/http.js'
import { toolCall } from '../wire/messages.js'
import { Answers } from './answers.js'
import { Effects } from './effects.js'
import type { LoadFigures } from './figures.js'
import type { Lane } from './lane.js'
import { rotation } from './mix.js'
import type { LoadOptions } from './options.js'
import { drive, LAST_CALL } from './pace.js'
import type { Part } from './plan.js'
import { describeStrain, excusableMs, isBoundByKit, Strain } from './strain.js'
import { type Fate, Tally, Timeline } from './tally.js'

export interface Measurement {
  figures: LoadFigures
  parts: Part[]
  answers: Answers
  /** Until the last answer. */
  elapsedMs: number
  /** Of the served calls. */
  fastestMs: number
}

/** After a signal, how long the kit waits for the answers that name what it has to remove. */
const LAST_ANSWERS = 2000
/** A server that has gone refuses connections as fast as the kit can try them. */
const REST_AFTER_LOSS = 50
/** A call that waited longer than this for a connection is worth a note. */
const LONG_WAIT = 50
/** So is a lag of the kit's own that is this share of the p99. */
const TELLING_LAG = 0.25

/** Sends the load, and waits for its last answer. */
export async function measure(run: Run, parts: Part[], options: LoadOptions): Promise<Measurement> {
  const { client, target, progress } = run
  const { durationMs, rampMs = 0, rate, connections } = options
  const transport = new Transport(target.timeoutMs)
  const answers = new Answers(run.contract, parts)
  const effects = new Effects(run)
  const [total, timeline] = [new Tally(options), new Timeline(options)]
  const senders = parts.map((part) => ({ ...part, tally: new Tally(options), turns: 0 }))
  const nextSender = rotation(senders)
  const stopping = new AbortController()
  /** Calls of a rate that found no seat under a limit on running calls before the end. */
  let unseated = 0
  let early: { at: number; reason: string } | undefined

  async function exchange({ name, tool }: Part, lane: Lane): Promise<Fate> {
    const { key, url, session } = lane
    const input = tool ? effects.begin(tool, lane) : {}
    const message = tool
      ? { body: toolCall(name, input), numerals: numeralsIn(tool, input) }
      : { body: run.idleRequest() }
    answers.expect(lane)
    const answer = await transport
      .send(client.requestFor({ key, url, ...message }, session))
      .catch((error: Error) => error)
    if (tool) effects.end(tool, lane, input, answer instanceof Error ? undefined : answer)
    return answers.take(name, lane, answer)
  }

  async function call(dueAt: number): Promise<void> {
    const sender = nextSender()
    const lane = sender.lanes[sender.turns++ % sender.lanes.length] as Lane
    const leave = await client.seats.take(demandOf(sender, lane))
    const sent = performance.now() - startedAt
    // Without a rate, a call is due when it may be sent.
    const due = rate === undefined ? sent : dueAt - startedAt
    if (stopping.signal.aborted || sent > rampMs + durationMs + (rate === undefined ? 0 : LAST_CALL)) {
      if (rate !== undefined && !stopping.signal.aborted) unseated++
      return leave({ isAnswered: true })
    }
    const reason = sender.tool && effects.obstacleTo(sender.tool, lane)
    if (reason) {
      early = { at: sent, reason }
      stopping.abort()
      return leave({ isAnswered: true })
    }
    strain.waits.add(sent - due)
    timeline.noteSent(sent)
    const fate = await exchange(sender, lane)
    leave({ isAnswered: fate !== 'lost' })
    const outcome = { fate, due, ended: performance.now() - startedAt }
    for (const record of [total, sender.tally, timeline]) record.add(outcome)
    if (fate === 'lost' && rate === undefined) await sleep(REST_AFTER_LOSS)
  }

  let hangingUp: NodeJS.Timeout | undefined
  const onSignal = (): void => {
    stopping.abort()
    hangingUp = setTimeout(() => transport.close(), LAST_ANSWERS)
  }
  progress.signal.throwIfAborted()
  progress.signal.addEventListener('abort', onSignal)
  progress.say(
    `  sending ${parts.map(({ name }) => excerpt(name, run.setting.secrets)).join(', ')} for ${inSeconds(rampMs + durationMs)}`,
  )
  const startedAt = performance.now()
  const strain = new Strain(startedAt + rampMs, startedAt + rampMs + durationMs)
  const unsent = await drive(options, { startedAt, call, stop: stopping.signal, patienceMs: target.timeoutMs })
  const [elapsedMs, kit] = [performance.now() - startedAt, strain.finish()]
  progress.signal.removeEventListener('abort', onSignal)
  clearTimeout(hangingUp)
  transport.close()
  effects.handOver()
  progress.signal.throwIfAborted()

  const show = (text: string): string => excerpt(text, run.setting.secrets)
  const lengthMs = Math.min(early?.at ?? Number.POSITIVE_INFINITY, rampMs + durationMs)
  const figures: LoadFigures = {
    settings: { rate: rate ?? null, connections, rampMs, durationMs, keys: target.keys.primary.length },
    goals: { maxP99Ms: options.maxP99Ms, minRate: options.minRate },
    total: total.figures(lengthMs - rampMs),
    tools: senders.map(({ name, weight, tally }) => ({
      name: show(name),
      weight,
      ...tally.figures(lengthMs - rampMs),
    })),
    unsent: unsent + unseated,
    stoppedEarly: early && show(`The load stopped after ${inSeconds(early.at)}, as ${early.reason}.`),
    kit,
    timeline: timeline.intervalsUntil(lengthMs),
  }
  run.notes.push(...notesOnSeats(run, parts), ...notesOnPace(figures, strain.waits.latency?.p99 ?? 0))
  return { figures, parts, answers, elapsedMs, fastestMs: total.fastestMs }
}

function demandOf({ tool }: Part, { key }: Lane): Demand {
  return { key, messages: 1, tools: tool ? [tool.name] : [] }
}

function notesOnSeats({ client }: Run, parts: Part[]): string[] {
  const limits = parts.flatMap((part) => part.lanes.flatMap((lane) => client.seats.limitsOn(demandOf(part, lane))))
  return [...new Set(limits)].map(({ name }) => `The load kept no more calls running than ${name} allows.`)
}

function notesOnPace(figures: LoadFigures, waitMs: number): string[] {
  const { kit, settings, total } = figures
  const isLagging = excusableMs(kit) > (total.servedLatency?.p99 ?? 0) * TELLING_LAG
  if (settings.rate === null ? isBoundByKit(figures) : isLagging) {
    return [`The kit itself could not keep the pace, so the server may do better: ${describeStrain(kit)}.`]
  }
  if (waitMs - kit.lagMs < LONG_WAIT) return []
  const pool = counted(settings.connections, 'connection')
  return [`Calls waited for a free one of ${pool} (p99 ${waitMs} ms), and their latency includes that.`]
}
