import type { Id, Key } from '../config/target.js'
import { newMarker } from '../generate/lookalikes.js'
import { withMarker } from '../generate/variations.js'
import { type JsonObject, pathOf, placesOf, valueAt, withEvery, withValue } from '../json.js'
import { NoReply } from '../wire/http.js'
import { isRefusal, outputOf, succeeded } from '../wire/messages.js'
import type { Caller } from './caller.js'
import type { Tool } from './catalog.js'
import { probeQuotas } from './quotas.js'
import type { Run } from './run.js'
import { orSkip, Skip } from './verdict.js'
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
  #markings = 0

  constructor(
    private readonly run: Run,
    private readonly caller: Caller,
  ) {}

  /** The tool's example, with real ids and, if it is paid, its cap. */
  async inputFor(tool: Tool, options: InputOptions = {}): Promise<JsonObject> {
    this.run.permissions.assertMayCall(tool)
    if (!tool.example) throw new Skip(`The contract gives no example for ${tool.name}.`, 'contract')
    const { given = {}, lean, shelf = shelfOf(tool), making = [] } = options
    let input = cappedExample(tool)
    for (const [pointer, resource] of Object.entries(tool.ids)) {
      const optional = isOptional(tool, pointer)
      const find = (): Promise<Id> => this.#idFor(tool, resource, shelf, making)
      const id = given[pointer] ?? (optional && lean ? undefined : await orSkip(find))
      if (id instanceof Skip && !optional) throw id
      input = withEvery(input, pointer, id instanceof Skip ? undefined : id)
      const varies = given[pointer] === undefined || tool.inputMistake(input, ['uniqueItems'])
      for (const path of varies ? placesOf(input, pointer) : []) {
        // Where the example has different ids, so must the call: a note may not link to itself.
        const rank = placeholdersOf(tool, resource).indexOf(valueAt(tool.example, path))
        const another = rank > 0 && (await orSkip(() => this.#idFor(tool, resource, shelf, making, rank)))
        const keepsGiven = given[pointer] !== undefined && String(path) === String(placesOf(input, pointer)[0])
        if (another !== false && !(another instanceof Skip) && !keepsGiven) input = withValue(input, path, another)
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
    const parents = this.#made.find((made) => made.resource === resource && made.id === id)?.parents
    const known: Record<string, Id | undefined> = { ...parents, [resource]: id }
    const pairs = Object.entries(tool.ids).map(([pointer, name]) => [pointer, known[name]])
    return Object.fromEntries(pairs.filter(([, value]) => value !== undefined))
  }

  /** Gives an acting tool new resources from now on. False if that would change nothing. */
  renew(tool: Tool): boolean {
    const ids = [...(this.#shelves.get(tool.name)?.values() ?? [])]
    return ids.some((id) => this.#wasMade(id)) && this.#shelves.delete(tool.name)
  }

  /** Keeps track of what a successful call made or removed. */
  note(tool: Tool, input: unknown, output: unknown): void {
    if (tool.kind === 'reading') return
    if (tool.destructive) this.#shelves.delete(tool.name)
    for (const [resource, { source, remove }] of Object.entries(this.run.contract.resources)) {
      const pointers = Object.keys(tool.ids).filter((pointer) => tool.ids[pointer] === resource)
      const passed = pointers.flatMap((pointer) => placesOf(input, pointer)).map((path) => valueAt(input, path))
      const id = source?.tool === tool.name ? idAt(output, source.at) : undefined
      const isNew = !passed.includes(id) && !this.#made.some((made) => made.resource === resource && made.id === id)
      if (id !== undefined && isNew) this.#made.push({ resource, id, parents: parentsIn(tool, input) })
      if (remove !== tool.name) continue
      this.#made = this.#made.filter((made) => made.resource !== resource || !passed.includes(made.id))
    }
  }

  /** Removes what it can, newest first, and returns how many things are left. */
  async removeAll(keepInUse: boolean): Promise<number> {
    const inUse = [...this.#shelves.values()].flatMap((shelf) => [...shelf.values()])
    for (const { resource, id } of this.#made.toReversed()) {
      const tool = this.run.tools.find(({ name }) => name === this.run.contract.resources[resource]?.remove)
      const pointer = tool && Object.keys(tool.ids).find((pointer) => tool.ids[pointer] === resource)
      if (!tool || !pointer || (keepInUse && inUse.includes(id))) continue
      try {
        const input = await this.inputFor(tool, { given: { [pointer]: id }, lean: true })
        await this.caller.call(tool, input, { purpose: 'cleanup' })
      } catch (error) {
        if (error instanceof NoReply) break
      }
    }
    return this.#made.length
  }

  #wasMade(id: Id): boolean {
    return this.#made.some((made) => made.id === id)
  }

  /** An optional id of another kind than the required one is only referred to, like the image of a replaced slide. */
  #mayDestroy(tool: Tool, resource: string): boolean {
    const required = Object.entries(tool.ids).filter(([pointer]) => !isOptional(tool, pointer))
    const isSubject = required.length === 0 || required.some(([, name]) => name === resource)
    return tool.destructive && (isSubject || this.run.contract.resources[resource]?.remove === tool.name)
  }

  async #idFor(tool: Tool, resource: string, shelf: string, making: string[], rank = 0): Promise<Id> {
    const id = await this.#shelved(resource, shelf, making, rank)
    if (this.#wasMade(id) || !this.#mayDestroy(tool, resource)) return id
    throw new Skip(`${tool.name} is destructive, and the kit cannot make any ${resource} of its own.`, 'contract')
  }

  async #shelved(resource: string, name: string, making: string[], rank = 0): Promise<Id> {
    const shelf = this.#shelves.get(name) ?? new Map<string, Id>()
    this.#shelves.set(name, shelf)
    if (making.includes(resource)) throw new Skip(`Making one ${resource} needs another.`, 'contract')
    const place = `${resource}/${rank}`
    if (!shelf.has(place)) shelf.set(place, await this.#obtain(resource, name, [...making, resource]))
    return shelf.get(place) as Id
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
    const id = succeeded(reply) ? idAt(outputOf(reply), source.at) : undefined
    if (id === undefined) {
      // A list may be empty. A tool that has just made one and does not name it has the wrong `at`.
      throw new Skip(`${tool.name} gave no ${resource} at ${source.at}.`, acts ? 'key' : 'circumstance', reply)
    }
    return id
  }
}

function cappedExample({ example = {}, cost }: Tool): JsonObject {
  return cost === undefined ? example : { ...example, maxCredits: cost }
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

export function idAt(output: unknown, pointer: string): Id | undefined {
  const id = valueAt(output, pathOf(pointer))
  return typeof id === 'string' || typeof id === 'number' ? id : undefined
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
