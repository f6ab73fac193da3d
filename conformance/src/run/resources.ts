import type { ScenarioSource } from '../config/scenarios.js'
import type { Id, Key } from '../config/target.js'
import { newMarker } from '../generate/lookalikes.js'
import { withMarker } from '../generate/variations.js'
import { type JsonObject, placesOf, valueAt, withEvery, withValue } from '../json.js'
import { NoReply, type Reply } from '../wire/http.js'
import { isRefusal, type Message, succeeded } from '../wire/messages.js'
import { Belongings } from './belongings.js'
import type { Caller } from './caller.js'
import type { Tool } from './catalog.js'
import { idIn, typedFor } from './ids.js'
import { isShownToBeOwn, listerOf } from './ownership.js'
import { probeQuotas } from './quotas.js'
import type { Run } from './run.js'
import { Play } from './scenarios/play.js'
import { Failure, orSkip, Skip, undeclared } from './verdict.js'
import { isPersonal, isPrivate, isSameUser } from './visibility.js'

interface InputOptions {
  /** Ids to use as they are, by pointer. */
  given?: Record<string, Id>
  /** Leaves out the ids that the schema does not require. */
  lean?: boolean
  shelf?: string
  /** The resources being made, to notice one that needs itself. */
  making?: string[]
}

const READING_SHELF = ''

/**
 * Finds or makes one caller's real ids. Reading tools share a shelf of them. Each acting tool has its own,
 * so that what one tool locks or deletes is not what the next one needs.
 */
export class Resources {
  /** Planted in the text of every private resource that this caller makes. */
  readonly marker = newMarker()
  readonly #shelves = new Map<string, Map<string, Id>>()
  readonly #belongings: Belongings
  /** The resources whose source gives no id that the kit can use. Each further try would leave one more behind. */
  readonly #fruitless = new Map<string, Skip>()
  readonly #renewed = new Set<string>()
  #markings = 0

  constructor(
    private readonly run: Run,
    private readonly caller: Caller,
  ) {
    this.#belongings = new Belongings(run)
  }

  /** The tool's example, with real ids and, if it is paid, its cap. */
  async inputFor(tool: Tool, options: InputOptions = {}): Promise<JsonObject> {
    this.run.permissions.assertMayCall(tool)
    if (!tool.example) throw undeclared(`an example for ${tool.name}`)
    const { given = {}, lean, shelf = shelfOf(tool), making = [] } = options
    let input = cappedExample(tool)
    for (const [pointer, resource] of Object.entries(tool.ids)) {
      const optional = isOptional(tool, pointer)
      const find = (): Promise<Id> => this.#idFor(tool, resource, shelf, making)
      const id = given[pointer] ?? (optional && lean ? undefined : await orSkip(find))
      if (id instanceof Skip && !optional) throw id
      input = withEvery(
        input,
        pointer,
        id instanceof Skip || id === undefined ? undefined : typedFor(tool, pointer, id),
      )
      const varies = given[pointer] === undefined || tool.inputMistake(input, ['uniqueItems'])
      for (const path of varies ? placesOf(input, pointer) : []) {
        // Where the example has different ids, so must the call: a note may not link to itself.
        const rank = placeholdersOf(tool, resource).indexOf(valueAt(tool.example, path))
        const another = rank > 0 && (await orSkip(() => this.#idFor(tool, resource, shelf, making, rank)))
        const keepsGiven = given[pointer] !== undefined && String(path) === String(placesOf(input, pointer)[0])
        if (another !== false && !(another instanceof Skip) && !keepsGiven) {
          input = withValue(input, path, typedFor(tool, pointer, another))
        }
      }
    }
    return input
  }

  /** With resources that the tool has not touched, as it may work once on each. The old ones do if no more can be made. */
  async freshInputFor(tool: Tool, options?: InputOptions): Promise<JsonObject> {
    const shelf = this.#shelves.get(tool.name)
    if (shelf && requiredIds(tool) > 0 && this.renew(tool)) {
      const input = await orSkip(() => this.inputFor(tool, options))
      if (!(input instanceof Skip)) return input
      this.#shelves.set(tool.name, shelf)
    }
    return this.inputFor(tool, options)
  }

  idFor(tool: Tool, resource: string): Promise<Id> {
    return this.#idFor(tool, resource, shelfOf(tool), [])
  }

  readingId(resource: string): Promise<Id> {
    return this.#shelved(resource, READING_SHELF, [])
  }

  /** One that no tool has touched. */
  spareId(resource: string, marker?: string): Promise<Id> {
    return this.#obtain(resource, READING_SHELF, [resource], marker)
  }

  /** The ids, by pointer, that aim a tool at one resource. A child may be found only through its own parent. */
  aim(tool: Tool, resource: string, id: Id): Record<string, Id> {
    const parents = this.#belongings.find(resource, id)?.parents
    const known: Record<string, Id | undefined> = { ...parents, [resource]: id }
    const pairs = Object.entries(tool.ids).map(([pointer, name]) => [pointer, known[name]])
    return Object.fromEntries(pairs.filter(([, value]) => value !== undefined))
  }

  /** Gives an acting tool new resources from now on. False if that would change nothing. */
  renew(tool: Tool): boolean {
    this.#renewed.add(tool.name)
    const ids = [...(this.#shelves.get(tool.name)?.values() ?? [])]
    return this.#belongings.made.some(({ id }) => ids.includes(id)) && this.#shelves.delete(tool.name)
  }

  note(tool: Tool, input: unknown, reply: Reply, messageId: Message['id'], isTaken = false): void {
    if (tool.kind === 'reading') return
    if (tool.destructive) this.#shelves.delete(tool.name)
    this.#belongings.note(tool, input, reply, messageId, isTaken)
  }

  /** Removes what it can, newest first, and says what is left. */
  async removeAll(keepInUse: boolean): Promise<string[]> {
    const inUse = [...this.#shelves.values()].flatMap((shelf) => [...shelf.values()])
    for (const { resource, id } of this.#belongings.made.toReversed()) {
      if (keepInUse && inUse.includes(id)) continue
      try {
        await this.remove(resource, id)
      } catch (error) {
        if (error instanceof NoReply) break
      }
    }
    return this.#belongings.leftovers()
  }

  /** Does nothing where the resource has no tool for it. */
  async remove(resource: string, id: Id): Promise<void> {
    const tool = this.run.tools.find(({ name }) => name === this.run.contract.resources[resource]?.remove)
    if (!tool || !Object.values(tool.ids).includes(resource) || !(await this.#owns(resource, id))) return
    const input = await this.inputFor(tool, { given: this.aim(tool, resource, id), lean: true })
    await this.caller.call(tool, input, { purpose: 'cleanup' })
  }

  async #owns(resource: string, id: Id): Promise<boolean> {
    const made = this.#belongings.find(resource, id)
    if (made) made.isOwn ??= await isShownToBeOwn(this.run, this.caller, made)
    return made?.isOwn ?? false
  }

  /** An optional id of another kind than the required one is only referred to, like the image of a replaced slide. */
  #mayDestroy(tool: Tool, resource: string): boolean {
    const required = Object.entries(tool.ids).filter(([pointer]) => !isOptional(tool, pointer))
    const isSubject = required.length === 0 || required.some(([, name]) => name === resource)
    return tool.destructive && (isSubject || this.run.contract.resources[resource]?.remove === tool.name)
  }

  async #idFor(tool: Tool, resource: string, shelf: string, making: string[], rank = 0): Promise<Id> {
    const id = await this.#shelved(resource, shelf, making, rank)
    // Until somebody has written a tool's example, nobody has agreed to what it may change.
    const isGiven = Object.values(this.run.target.ids[resource] ?? {}).includes(id)
    const mayHarm = this.#mayDestroy(tool, resource) || (tool.kind === 'acting' && !tool.declared?.example && !isGiven)
    if (!mayHarm || (await this.#owns(resource, id))) return id
    const skip = new Skip(
      `${tool.name} may do harm, and the kit has no ${resource} that is surely its own.`,
      'contract',
    )
    if (this.#belongings.find(resource, id)) this.#fruitless.set(resource, skip)
    throw skip
  }

  async #shelved(resource: string, name: string, making: string[], rank = 0): Promise<Id> {
    const shelf = this.#shelves.get(name) ?? new Map<string, Id>()
    this.#shelves.set(name, shelf)
    if (making.includes(resource)) throw new Skip(`Making one ${resource} needs another.`, 'contract')
    const place = `${resource}/${rank}`
    if (!shelf.has(place)) {
      const id = this.#mayBorrow(name, resource)
        ? await this.#shelved(resource, READING_SHELF, making, rank)
        : await this.#obtain(resource, name, [...making, resource])
      shelf.set(place, id)
    }
    return shelf.get(place) as Id
  }

  /** What everybody can see is made as seldom as will do, so a tool shares it until it has been refused. */
  #mayBorrow(shelf: string, resource: string): boolean {
    const tool = this.run.tools.find(({ name }) => name === shelf)
    return tool?.destructive === false && !isPrivate(this.run.contract, resource) && !this.#renewed.has(shelf)
  }

  /** Which of the target's ids of a resource this caller may use, if any. */
  #sideOf(resource: string): 'own' | 'other' | undefined {
    const { target, contract } = this.run
    const { key } = this.caller
    const sharesWith = (holder: Key): boolean =>
      isPersonal(contract, resource) ? isSameUser(key, holder) : key.account === holder.account
    if (!isPrivate(contract, resource) || sharesWith(target.key)) return 'own'
    return target.keys.other[0] && sharesWith(this.run.stranger.key) ? 'other' : undefined
  }

  async #obtain(resource: string, shelf: string, making: string[], marker = this.marker): Promise<Id> {
    const { target, contract } = this.run
    const { source, madeBy } = contract.resources[resource] ?? {}
    const side = this.#sideOf(resource)
    const given = side && target.ids[resource]?.[side]
    const destroys = this.run.tools.some((tool) => tool.name === shelf && this.#mayDestroy(tool, resource))
    if (given !== undefined && !(destroys && (source ?? madeBy))) return given
    if (madeBy) return this.#played(resource, madeBy)
    const givenId = side ? `ids.${resource}.${side} in the target` : `a ${resource} of ${this.caller.key.label}`
    if (!source) throw new Skip(`Needs ${givenId}, as it has no source.`, 'circumstance')

    const spare = this.#belongings.made.find((made) => made.resource === resource && !made.isTaken)
    if (spare && !isPrivate(contract, resource)) return this.#take(resource, spare.id)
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
    if (id !== undefined) return this.#take(resource, id)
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

  async #played(resource: string, { scenario, keep }: ScenarioSource): Promise<Id> {
    if (this.#fruitless.has(resource)) throw this.#fruitless.get(resource)
    const { kept, madeIn } = await new Play(this.run, scenario).as(this.caller).catch((error) => {
      if (!(error instanceof Failure)) throw error
      // The scenario's own check fails for it, and not each that needs the id.
      const skip = new Skip(`Needs the scenario ${scenario} to pass, to make a ${resource}.`, 'key', error.reply)
      this.#fruitless.set(resource, skip)
      throw skip
    })
    const id = kept.get(keep) as Id
    const reply = madeIn.get(id)
    if (reply) this.#belongings.adopt(resource, id, reply)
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

  #take(resource: string, id: Id): Id {
    const made = this.#belongings.find(resource, id)
    if (made) made.isTaken = true
    return id
  }
}

function cappedExample({ example = {}, cost, takesCap }: Tool): JsonObject {
  return cost === undefined || !takesCap ? example : { ...example, maxCredits: cost }
}

/** The different values that the example has for ids of one resource. */
function placeholdersOf({ ids, example }: Tool, resource: string): unknown[] {
  const places = Object.keys(ids).flatMap((pointer) => (ids[pointer] === resource ? placesOf(example, pointer) : []))
  return [...new Set(places.map((path) => valueAt(example, path)))]
}

function shelfOf(tool: Tool): string {
  return tool.kind === 'reading' ? READING_SHELF : tool.name
}

export function requires(tool: Tool, resource: string): boolean {
  return Object.entries(tool.ids).some(([pointer, name]) => name === resource && !isOptional(tool, pointer))
}

export function requiredIds(tool: Tool): number {
  return Object.keys(tool.ids).filter((pointer) => !isOptional(tool, pointer)).length
}

/** Placeholders need not be valid ids, so only a missing property counts as a mistake here. */
function isOptional(tool: Tool, pointer: string): boolean {
  const without = withEvery(cappedExample(tool), pointer, undefined)
  const isArrayItem = /\/(\*|\d+)$/.test(pointer)
  return !isArrayItem && !tool.inputMistake(without, ['required', 'dependentRequired', 'minProperties'])
}
