import type { Definition, ToolRule } from '../../../definition/definition.js'
import type { JsonObject } from '../../../definition/json.js'
import {
  type McpCall,
  placeholdersIn,
  type SessionRule,
  templatesOf,
  type UpstreamRule,
} from '../../../definition/upstreams.js'
import type { Address, AddressOf } from '../address.js'
import { type Ask, type Caller, type Trip, UpstreamFailure } from '../answer.js'
import { valueOfCaller } from '../templates.js'
import type { Transport } from '../transport.js'
import type { Asking, Channel } from './channel.js'
import { Handshakes } from './handshake.js'
import { KnownMirrors } from './known-mirrors.js'
import { HEADER_MISMATCH } from './messages.js'
import { mirroredHeaders } from './mirrors.js'
import { Rejection, unanswered } from './rejection.js'
import { answerIn, refusalIn } from './result.js'
import { Sessions } from './sessions.js'

interface Call extends Asking {
  params: { name: string; arguments: JsonObject }
  /** Calls with the same key share a session. */
  key: string
  timeoutMs: number
  address: Address
  trip: Trip
}

const MOST_ROUNDS = 10
const LOST = 'It has lost the session. If it has several instances, each session must stay with one.'

/** Passes the calls of a spec's tools to one MCP server. */
export class McpUpstream {
  private readonly handshakes: Handshakes
  private readonly sessions: Sessions
  private readonly mirrors = new KnownMirrors()
  private readonly placeholders: string[]

  constructor(
    private readonly definition: Definition,
    rule: UpstreamRule,
    private readonly addressOf: AddressOf,
    private readonly transport: Transport,
  ) {
    this.handshakes = new Handshakes(transport)
    this.sessions = new Sessions(rule.sessions as SessionRule)
    this.placeholders = templatesOf(rule)
      .flatMap(placeholdersIn)
      .filter((placeholder) => placeholder !== 'requestId')
  }

  askFor(tool: string, { tool: name }: McpCall): Ask {
    const { kind, timeoutMs } = this.definition.tools[tool] as ToolRule
    const hasOutput = this.definition.documents.contract.tools[tool]?.output !== undefined
    return async (input, caller, trip) => {
      const result = await this.call({
        params: { name, arguments: input },
        key: this.keyOf(caller),
        timeoutMs,
        address: this.addressOf(caller),
        signal: caller.signal,
        onProgress: caller.progress,
        isActing: kind === 'acting',
        trip,
      })
      if (result.isError === true) throw refusalIn(result)
      trip.effect = 'done'
      return answerIn(result, hasOutput)
    }
  }

  async close(): Promise<void> {
    await this.sessions.close()
    this.transport.close()
  }

  /** A server may keep anything in a session, and may read the headers only when it opens one. */
  private keyOf(caller: Caller): string {
    return JSON.stringify([
      caller.account.id,
      caller.user,
      ...this.placeholders.map((one) => valueOfCaller(caller, one)),
    ])
  }

  /** Sends the call once more only after an answer which proves that it did not run. */
  private async call(call: Call, mayRepeat = true): Promise<JsonObject> {
    const { key, address, timeoutMs, trip } = call
    const session = this.sessions.enter(key, async () => (await this.handshakes.open(address, timeoutMs)).channel)
    try {
      const channel = await session.channel
      const answer = await this.send(channel, call)
      if (!(answer instanceof Rejection)) return await this.completed(answer, channel, call)
      // After a 303 the rejection is that of another request.
      if (trip.effect === 'done') throw answer.failureOfCall(trip)

      if (channel.wire.isModern && answer.error?.code === HEADER_MISMATCH) this.mirrors.forget()
      else {
        const loss = await this.handshakes.lossOf(channel, answer, call)
        if (loss === 'none') throw answer.failureOfCall(trip)
        this.sessions.giveUp(session)
        if (loss === 'likely' && call.isActing) throw unanswered(LOST)
      }
      trip.effect = 'none'
      if (!mayRepeat) throw answer.error?.code === HEADER_MISMATCH ? answer.failureOf('tools/call') : unanswered(LOST)
    } finally {
      this.sessions.leave(session)
    }
    return this.call(call, false)
  }

  private async send(channel: Channel, call: Call, requestState?: string): Promise<JsonObject | Rejection> {
    const { params, address } = call
    await channel.inbox.listen()
    const mirrors = channel.wire.isModern ? await this.mirrors.of(params.name, channel, address) : []
    const headers = mirroredHeaders(mirrors, params.arguments)
    return channel.request('tools/call', { ...params, requestState }, { ...call, headers })
  }

  /** A modern server may put a call off with a state to come back with. What it asks of a person or a model cannot be had. */
  private async completed(first: JsonObject, channel: Channel, call: Call): Promise<JsonObject> {
    let result = first
    for (let round = 1; result.resultType === 'input_required'; round++) {
      const { inputRequests, requestState } = result
      if (Object.keys(inputRequests ?? {}).length > 0 || typeof requestState !== 'string') {
        throw new UpstreamFailure({ kind: 'refused', message: this.definition.phrases.needsInput as string })
      }
      const next = round < MOST_ROUNDS ? await this.send(channel, call, requestState) : undefined
      if (!next || next instanceof Rejection) {
        throw unanswered('It put the call off, and did not finish it.')
      }
      result = next
    }
    if ((result.resultType ?? 'complete') === 'complete' && result.task === undefined) return result
    throw unanswered('It made a task of the call, which Lintel cannot follow.')
  }
}
