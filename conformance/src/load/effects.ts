import { randomUUID } from 'node:crypto'
import { counted } from '../config/units.js'
import { labelled } from '../generate/harmless.js'
import { newMarker } from '../generate/lookalikes.js'
import { withMarker } from '../generate/variations.js'
import type { JsonObject } from '../json.js'
import { stakeOf } from '../run/permissions.js'
import type { Run } from '../run/run.js'
import type { Tool } from '../tools/tool.js'
import type { Reply } from '../wire/http.js'
import { isRefusal, succeeded } from '../wire/messages.js'
import type { Lane } from './lane.js'

/** Each must be remembered, and removed by a call of its own. */
const MOST_MADE = 5000

const DIGITS = 6
const MARK = newMarker()
const UNNUMBERED = MARK + '0'.repeat(DIGITS)

/** The input as the load sends it, but for its number. Rewording is too slow to do for each call. */
export function worded(tool: Tool, input: JsonObject): JsonObject {
  // A name may have to be unique, but a price may go by length.
  const marked = tool.makesResource && tool.cost === undefined ? withMarker(tool, input, UNNUMBERED) : input
  return tool.isPublic ? labelled(tool, marked) : marked
}

function numbered(input: JsonObject, number: number): JsonObject {
  return JSON.parse(JSON.stringify(input).replaceAll(UNNUMBERED, MARK + number.toString(36).padStart(DIGITS, '0')))
}

/** Holds the load's calls to what `Caller.call` holds any other to, without its pacing. */
export class Effects {
  /** Noted after the load, as each note searches all before it. */
  readonly #makings: (() => void)[] = []
  readonly #unanswered = new Map<string, number>()
  #makingsInFlight = 0
  #markings = 0

  constructor(private readonly run: Run) {}

  /** Why the load must end before another call of this tool. */
  obstacleTo(tool: Tool, { input }: Lane): string | undefined {
    if (stakeOf(tool, input) > this.run.permissions.creditsLeft) return `allow.spend pays for no more of ${tool.name}`
    const isFull = tool.makesResource && this.#makings.length + this.#makingsInFlight >= MOST_MADE
    return isFull ? `it makes at most ${MOST_MADE} things` : undefined
  }

  /** Counts a call as sent, and gives its input. */
  begin(tool: Tool, lane: Lane): JsonObject {
    this.run.permissions.spend(stakeOf(tool, lane.input))
    if (tool.makesResource) this.#makingsInFlight++
    const input = tool.makesResource ? numbered(lane.input, ++this.#markings) : lane.input
    // The same key again would time the replay of a result, and not the work.
    return typeof input.idempotencyKey === 'string' ? { ...input, idempotencyKey: randomUUID() } : input
  }

  end(tool: Tool, { key }: Lane, input: JsonObject, reply: Reply | undefined): void {
    if (tool.makesResource) this.#makingsInFlight--
    if (tool.makesResource && !reply) this.#unanswered.set(tool.name, (this.#unanswered.get(tool.name) ?? 0) + 1)
    if (reply && tool.cost !== undefined && isRefusal(reply)) this.run.permissions.adjust(-stakeOf(tool, input))
    if (!reply || tool.kind === 'reading' || !succeeded(reply)) return
    const note = (): void => this.run.callerFor(key).belongings.note(tool, input, reply, undefined)
    if (tool.makesResource) this.#makings.push(note)
    else note()
  }

  /** Gives what was made to the run, which removes it. */
  handOver(): void {
    for (const note of this.#makings) note()
    for (const [name, count] of this.#unanswered) {
      this.run.notes.push(`${counted(count, 'call')} of ${name} got no answer, and may have left something behind.`)
    }
  }
}
