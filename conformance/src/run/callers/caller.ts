import type { Key } from '../../config/target.js'
import { counted } from '../../config/units.js'
import { pathOf, valueAt } from '../../json.js'
import type { Tool } from '../../tools/tool.js'
import { declared, demand, Skip } from '../../verdict.js'
import type { Reply } from '../../wire/http.js'
import { isRefusal, outputOf } from '../../wire/messages.js'
import type { Context } from '../context.js'
import { Resources } from './resources.js'
import { type CallOptions, Sender } from './sender.js'
import type { PlayScenario } from './sources.js'

/** A sender that comes by its own inputs, and so can call any tool's example and read its balance. */
export class Caller extends Sender {
  readonly resources: Resources

  constructor(run: Context, keys: Key[], play: PlayScenario) {
    super(run, keys)
    this.resources = new Resources(run, this, play)
  }

  /** Calls the example. A business rule may refuse a resource that was used before, so it gets a second try. */
  async callExample(tool: Tool, options?: CallOptions): Promise<Reply> {
    const attempt = async (): Promise<Reply> => this.callVarying(tool, [await this.resources.inputFor(tool)], options)
    const reply = await attempt()
    return isRefusal(reply) && this.resources.renew(tool) ? attempt() : reply
  }

  async balance(): Promise<number> {
    const { tool, at } = declared(this.run.contract.credits?.balance, 'credits.balance')
    const reply = await this.callExample(this.run.tool(tool))
    if (isRefusal(reply)) throw new Skip(`The balance of ${this.key.label} cannot be read.`, 'circumstance', reply)
    const balance = Number(valueAt(outputOf(reply), pathOf(at)) ?? Number.NaN)
    demand(Number.isFinite(balance), `a number at ${at} from ${tool}`, reply)
    return balance
  }

  /** Does the work between two readings of the balance. */
  async metered<T>(work: () => Promise<T>): Promise<{ value: T; charged: number }> {
    const before = await this.balance()
    const value = await work()
    return { value, charged: Number((before - (await this.balance())).toFixed(6)) }
  }

  /** Skips where a refusal could be for lack of credit alone. */
  async assertCanPay(credits: number): Promise<void> {
    if (!this.run.contract.credits?.balance || credits === 0) return
    const balance = await this.balance()
    if (balance < credits)
      throw new Skip(`Needs ${counted(credits, 'credit')} on ${this.key.label}; it has ${balance}.`, 'key')
  }
}
