import type { Send } from '../../client/send.js'
import type { Key } from '../../config/target.js'
import { labelled } from '../../generate/harmless.js'
import { variationsOf } from '../../generate/variations.js'
import { isObject, type JsonObject } from '../../json.js'
import { marksUntrusted, type Tool } from '../../tools/tool.js'
import { Skip } from '../../verdict.js'
import { isTimeout, type Reply } from '../../wire/http.js'
import type { Message } from '../../wire/json-rpc.js'
import { cancellation, isRefusal, isToolError, succeeded, toolCall, wordsOf } from '../../wire/messages.js'
import { hasCode } from '../../wire/sentences.js'
import type { Context } from '../context.js'
import { numeralsIn } from '../ids.js'
import { stakeOf, tooSlow } from '../permissions.js'
import { Belongings } from './belongings.js'

export interface CallOptions extends Omit<Send, 'body'> {
  id?: string | number
  /** Sends the call as the last message of a batch. */
  after?: Message[]
  /** A scenario's call: it goes out as it is written, and no other check gets what it makes. */
  isScripted?: boolean
}

export const LONGEST_UNVOUCHED = 4000

/** Sends the inputs that it is given as one user of one account, within what the target allows. */
export class Sender {
  readonly belongings: Belongings

  constructor(
    protected readonly run: Context,
    readonly keys: Key[],
  ) {
    this.belongings = new Belongings(run)
  }

  get key(): Key {
    return this.keys[0] as Key
  }

  async call(tool: Tool, input: unknown, { id, after, isScripted, ...send }: CallOptions = {}): Promise<Reply> {
    const { permissions, client } = this.run
    permissions.assertMayCall(tool)
    const needsLabel = tool.isPublic && !isScripted && isObject(input)
    const message = toolCall(tool.name, needsLabel ? labelled(tool, input) : input, id)
    const key = send.key ?? this.roomiestKey([tool])
    const atStake = stakeOf(tool, input)
    permissions.spend(atStake)
    const body = after ? [...after, message] : message
    // Nobody has said that the tool is quick for an input of the kit's own making.
    const mayTakeLong = !tool.declared?.example && !isScripted && send.timeoutMs === undefined
    const timeoutMs = mayTakeLong ? Math.min(client.target.timeoutMs, LONGEST_UNVOUCHED) : send.timeoutMs
    const call = { ...send, key, body, timeoutMs, numerals: numeralsIn(tool, input) }
    const reply = await client.send(call).catch(async (error) => {
      if (error instanceof Skip) permissions.adjust(-atStake)
      if (!isTimeout(error)) throw error
      // Within a session, hanging up does not stop the work.
      if (error.request.headers['mcp-session-id']) {
        await client.send({ ...call, body: cancellation(message.id) }).catch(() => undefined)
      }
      if (!mayTakeLong) throw error
      permissions.slowTools.add(tool.name)
      throw tooSlow(tool)
    })
    if (isRefusal(reply, message.id)) permissions.adjust(-atStake)
    if (succeeded(reply, message.id)) {
      this.belongings.note(tool, input, reply, message.id, isScripted)
      this.run.servedTools.add(tool.name)
      if (marksUntrusted(tool)) this.run.untrustedResults.push({ tool, reply, id: message.id })
    }
    if (tool.declared?.upstream && !isScripted && hasCode(this.run.contract, reply, 'missing_identity')) {
      const reason =
        "Needs keys that give the upstream what it must be told of the caller, such as the product's own in MCP_KEY or from fixtureTokens."
      throw new Skip(`${reason} For ${key.label}: ${wordsOf(reply, message.id)}`, 'key', reply).among(reason)
    }
    // Where no contract gives the tool's scopes, any key may lack them.
    const lacksRight = reply.status === 401 || (reply.status === 403 && !tool.declared)
    if (!lacksRight || send.purpose || send.session) return reply
    throw new Skip(key.token ? `The server refused the key ${key.label}.` : 'The tool needs a key.', 'key', reply)
  }

  /**
   * Tries the inputs in turn. A tool that makes a resource may refuse a name that it has seen, so it then gets others.
   * If none does better, the answer to the last input stands.
   */
  async callVarying(tool: Tool, inputs: [JsonObject, ...JsonObject[]], options?: CallOptions): Promise<Reply> {
    let reply = await this.call(tool, inputs[0], options)
    for (const input of inputs.slice(1)) if (isRefusal(reply)) reply = await this.call(tool, input, options)
    if (!isToolError(reply) || !tool.makesResource || tool.openWorld) return reply
    for (const variation of inputs.flatMap((input) => variationsOf(tool, input))) {
      const another = await this.call(tool, variation, options)
      if (succeeded(another)) return another
    }
    return reply
  }

  roomiestKey(tools: Tool[]): Key {
    const { pacer } = this.run.client
    // Budgets that the keys share are the same for all, so only a key's own decide.
    const load = (key: Key): number => {
      const demand = { key, messages: 1, tools: tools.map(({ name }) => name) }
      const own = pacer.chargesOf(demand).filter(([{ limit }]) => limit.per === 'key')
      return Math.max(0, ...own.map(([{ used, max }]) => used / max))
    }
    return this.keys.reduce((best, key) => (load(key) < load(best) ? key : best))
  }
}
