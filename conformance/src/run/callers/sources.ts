import type { Kept } from '../../config/placeholders.js'
import type { ScenarioSource } from '../../config/scenarios.js'
import type { Id, Key } from '../../config/target.js'
import { withMarker } from '../../generate/variations.js'
import type { JsonObject } from '../../json.js'
import type { Tool } from '../../tools/tool.js'
import { Failure, Skip } from '../../verdict.js'
import type { Reply } from '../../wire/http.js'
import { isRefusal, succeeded } from '../../wire/messages.js'
import type { Context } from '../context.js'
import { mayDestroy } from '../example.js'
import { idIn } from '../ids.js'
import { probeQuotas } from '../quotas.js'
import { isPersonal, isPrivate, isSameUser } from '../visibility.js'
import { listerOf } from './ownership.js'
import type { Sender } from './sender.js'

export interface InputOptions {
  /** Ids to use as they are, by pointer. */
  given?: Record<string, Id>
  /** Leaves out the ids that the schema does not require. */
  lean?: boolean
  shelf?: string
  /** The resources being made, to notice one that needs itself. */
  making?: string[]
}

/** Plays a scenario as the caller. */
export type PlayScenario = (name: string) => Promise<{ kept: Kept; madeIn: Map<unknown, Reply> }>

/** Gets one more id of a resource: from the target, a scenario, the tool that makes it, or a list. */
export class Sources {
  /** The resources whose source gives no id that the kit can use. Each further try would leave one more behind. */
  readonly #fruitless = new Map<string, Skip>()
  #markings = 0

  constructor(
    private readonly run: Context,
    private readonly caller: Sender,
    private readonly play: PlayScenario,
    /** A source may need ids itself. */
    private readonly inputFor: (tool: Tool, options: InputOptions) => Promise<JsonObject>,
  ) {}

  async obtain(resource: string, shelf: string, making: string[], marker: string): Promise<Id> {
    const { target, contract } = this.run
    const { source, madeBy } = contract.resources[resource] ?? {}
    const side = this.#sideOf(resource)
    const given = side && target.ids[resource]?.[side]
    const destroys = this.run.tools.some((tool) => tool.name === shelf && mayDestroy(this.run.contract, tool, resource))
    if (given !== undefined && !(destroys && (source ?? madeBy))) return given
    if (madeBy) return this.#played(resource, madeBy)
    const givenId = side ? `ids.${resource}.${side} in the target` : `a ${resource} of ${this.caller.key.label}`
    if (!source) throw new Skip(`Needs ${givenId}, as it has no source.`, 'circumstance')

    const spare = this.caller.belongings.made.find((made) => made.resource === resource && !made.isTaken)
    if (spare && !isPrivate(contract, resource)) return this.caller.belongings.take(resource, spare.id)
    if (this.#fruitless.has(resource)) throw this.#fruitless.get(resource)
    const tool = this.run.tool(source.tool)
    const objection = this.run.permissions.objectionTo(tool)
    if (objection && !tool.declared?.example) return this.#listed(resource, objection, making)

    const plain = await this.inputFor(tool, { lean: true, shelf, making })
    const acts = tool.kind === 'acting'
    // Numbered, as the text may have to be unique.
    const marked = acts && isPrivate(contract, resource) ? withMarker(tool, plain, marker + ++this.#markings) : plain
    const reply = await this.caller.callVarying(tool, marked === plain ? [plain] : [marked, plain])
    await probeQuotas(this.run, reply)
    if (acts && isRefusal(reply)) {
      const cure = `Needs keys for which its example works again and again, or ${givenId}.`
      throw new Skip(`${tool.name} refused to make a ${resource}. ${cure}`, 'key', reply)
    }
    const id = idIn(reply, { resource, source, tool })
    if (id !== undefined) return this.caller.belongings.take(resource, id)
    // A list may be empty. A tool that has just made one and does not name it has the wrong `at` or `match`.
    const place = source.at ?? source.match
    const skip = new Skip(
      `${tool.name} gave no id of a ${resource}${place ? ` at ${place}` : ''}.`,
      acts ? 'key' : 'circumstance',
      reply,
    )
    if (acts && succeeded(reply)) this.#fruitless.set(resource, skip)
    throw skip
  }

  /** Makes no more of a resource, for this reason. */
  giveUp(resource: string, skip: Skip): void {
    this.#fruitless.set(resource, skip)
  }

  /** Which of the target's ids of a resource this caller may use, if any. */
  #sideOf(resource: string): 'own' | 'other' | undefined {
    const { target, contract } = this.run
    const { key } = this.caller
    const sharesWith = (holder: Key): boolean =>
      isPersonal(contract, resource) ? isSameUser(key, holder) : key.account === holder.account
    if (!isPrivate(contract, resource) || sharesWith(target.key)) return 'own'
    return target.keys.other[0] && sharesWith(this.run.strangerKey) ? 'other' : undefined
  }

  async #played(resource: string, { scenario, keep }: ScenarioSource): Promise<Id> {
    if (this.#fruitless.has(resource)) throw this.#fruitless.get(resource)
    const { kept, madeIn } = await this.play(scenario).catch((error) => {
      if (!(error instanceof Failure)) throw error
      // The scenario's own check fails for it, and not each that needs the id.
      const skip = new Skip(`Needs the scenario ${scenario} to pass, to make a ${resource}.`, 'key', error.reply)
      this.#fruitless.set(resource, skip)
      throw skip
    })
    const id = kept.get(keep) as Id
    const reply = madeIn.get(id)
    if (reply) this.caller.belongings.adopt(resource, id, reply)
    return id
  }

  /** One that the account has already, where the kit may not call the tool that it guesses to make them. */
  async #listed(resource: string, objection: Skip, making: string[]): Promise<Id> {
    const tool = listerOf(this.run, resource)
    const reply = tool && (await this.caller.call(tool, await this.inputFor(tool, { lean: true, making })))
    const id = reply && idIn(reply, { resource, source: { tool: tool.name }, tool })
    if (id === undefined) throw objection
    return id
  }
}
