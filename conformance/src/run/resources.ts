import type { Id, Key } from '../config/target.js'
import { newMarker } from '../generate/lookalikes.js'
import { withMarker } from '../generate/variations.js'
import { type JsonObject, placesOf, valueAt, withEvery, withValue } from '../json.js'
import { NoReply, type Reply } from '../wire/http.js'
import { isRefusal, type Message, succeeded } from '../wire/messages.js'
import type { Caller } from './caller.js'
import type { Tool } from './catalog.js'
import { idIn, isSameId, typedFor } from './ids.js'
import { probeQuotas } from './quotas.js'
import type { Run } from './run.js'
import { orSkip, Skip, undeclared } from './verdict.js'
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

interface Made {
  resource: string
  id: Id
  /** The ids that it was made with, by resource. */
  parents: Record<string, Id>
  /** It has been handed to some tool. */
  isTaken?: boolean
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
  #made: Made[] = []
  /** How many were made whose id the kit did not learn. */
  #nameless = 0
  /** The resources whose source does not give its id. Each further try would leave one more behind. */
  readonly #unnamed = new Map<string, Skip>()
  readonly #renewed = new Set<string>()
  #markings = 0

  constructor(
    private readonly run: Run,
    private readonly caller: Caller,
  ) {}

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
    const parents = this.#made.find((made) => made.resource === resource && isSameId(made.id, id))?.parents
    const known: Record<string, Id | undefined> = { ...parents, [resource]: id }
    const pairs = Object.entries(tool.ids).map(([pointer, name]) => [pointer, known[name]])
    return Object.fromEntries(pairs.filter(([, value]) => value !== undefined))
  }

  /** Gives an acting tool new resources from now on. False if that would change nothing. */
  renew(tool: Tool): boolean {
    this.#renewed.add(tool.name)
    const ids = [...(this.#shelves.get(tool.name)?.values() ?? [])]
    return this.#made.some(({ id }) => ids.includes(id)) && this.#shelves.delete(tool.name)
  }

  /** Keeps track of what a successful call made or removed. */
  note(tool: Tool, input: unknown, reply: Reply, messageId: Message['id']): void {
    if (tool.kind === 'reading') return
    if (tool.destructive) this.#shelves.delete(tool.name)
    for (const [resource, { source, remove }] of Object.entries(this.run.contract.resources)) {
      const pointers = Object.keys(tool.ids).filter((pointer) => tool.ids[pointer] === resource)
      const passed = pointers.flatMap((pointer) => placesOf(input, pointer)).map((path) => valueAt(input, path))
      const wasPassed = (id: unknown): boolean => passed.some((given) => isSameId(given, id))
      const id = source?.tool === tool.name ? idIn(reply, { resource, source, tool }, messageId) : undefined
      const isNew = !wasPassed(id) && !this.#wasMade(resource, id)
      if (source?.tool === tool.name && id === undefined) this.#nameless++
      if (id !== undefined && isNew) this.#made.push({ resource, id, parents: parentsIn(tool, input) })
      if (remove !== tool.name) continue
      this.#made = this.#made.filter((made) => made.resource !== resource || !wasPassed(made.id))
    }
  }

  /** Removes what it can, newest first, and returns how many things are left. */
  async removeAll(keepInUse: boolean): Promise<number> {
    const inUse = [...this.#shelves.values()].flatMap((shelf) => [...shelf.values()])
    for (const { resource, id } of this.#made.toReversed()) {
      if (keepInUse && inUse.includes(id)) continue
      try {
        await this.remove(resource, id)
      } catch (error) {
        if (error instanceof NoReply) break
      }
    }
    return this.#made.length + this.#nameless
  }

  /** Does nothing where the resource has no tool for it. */
  async remove(resource: string, id: Id): Promise<void> {
    const tool = this.run.tools.find(({ name }) => name === this.run.contract.resources[resource]?.remove)
    if (!tool || !Object.values(tool.ids).includes(resource) || !this.#wasMade(resource, id)) return
    const input = await this.inputFor(tool, { given: this.aim(tool, resource, id), lean: true })
    await this.caller.call(tool, input, { purpose: 'cleanup' })
  }

  #wasMade(resource: string, id: unknown): boolean {
    return this.#made.some((made) => made.resource === resource && isSameId(made.id, id))
  }

  /** An optional id of another kind than the required one is only referred to, like the image of a replaced slide. */
  #mayDestroy(tool: Tool, resource: string): boolean {
    const required = Object.entries(tool.ids).filter(([pointer]) => !isOptional(tool, pointer))
    const isSubject = required.length === 0 || required.some(([, name]) => name === resource)
    return tool.destructive && (isSubject || this.run.contract.resources[resource]?.remove === tool.name)
  }

  async #idFor(tool: Tool, resource: string, shelf: string, making: string[], rank = 0): Promise<Id> {
    const id = await this.#shelved(resource, shelf, making, rank)
    // What only a guess has led the kit to is as good as anybody's.
    const mayHarm = this.#mayDestroy(tool, resource) || (tool.kind === 'acting' && !this.run.contract.origin)
    if (this.#wasMade(resource, id) || !mayHarm) return id
    throw new Skip(`${tool.name} may do harm, and the kit cannot make any ${resource} of its own.`, 'contract')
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
    const source = contract.resources[resource]?.source
    const side = this.#sideOf(resource)
    const given = side && target.ids[resource]?.[side]
    const destroys = this.run.tools.some((tool) => tool.name === shelf && this.#mayDestroy(tool, resource))
    if (given !== undefined && !(destroys && source)) return given
    const givenId = side ? `ids.${resource}.${side} in the target` : `a ${resource} of ${this.caller.key.label}`
    if (!source) throw new Skip(`Needs ${givenId}, as it has no source.`, 'circumstance')

    const spare = this.#made.find((made) => made.resource === resource && !made.isTaken)
    if (spare && !isPrivate(contract, resource)) return this.#take(resource, spare.id)
    if (this.#unnamed.has(resource)) throw this.#unnamed.get(resource)
    const tool = this.run.tool(source.tool)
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
    if (id === undefined && !contract.origin && !target.allow.writes) {
      const leave = target.isBare ? '--allow-writes' : 'allow.writes'
      throw new Skip(`Needs a ${resource}, and ${tool.name} shows none. Make one, or give ${leave}.`, 'allow')
    }
    if (id === undefined) {
      // A list may be empty. A tool that has just made one and does not name it has the wrong `at`.
      const place = source.at
        ? `at ${source.at}`
        : source.match
          ? `that matches ${source.match}`
          : 'that the kit can find'
      const skip = new Skip(`${tool.name} gave no id of a ${resource} ${place}.`, acts ? 'key' : 'circumstance', reply)
      if (acts && succeeded(reply)) this.#unnamed.set(resource, skip)
      throw skip
    }
    return this.#take(resource, id)
  }

  #take(resource: string, id: Id): Id {
    for (const made of this.#made) made.isTaken ||= made.resource === resource && isSameId(made.id, id)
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

function parentsIn({ ids }: Tool, input: unknown): Record<string, Id> {
  const pairs = Object.entries(ids).flatMap(([pointer, resource]) =>
    placesOf(input, pointer).map((path) => [resource, valueAt(input, path)]),
  )
  return Object.fromEntries(pairs)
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
