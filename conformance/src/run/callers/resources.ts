import type { Id } from '../../config/target.js'
import { newMarker } from '../../generate/lookalikes.js'
import { type JsonObject, placesOf, valueAt, withEvery, withValue } from '../../json.js'
import type { Tool } from '../../tools/tool.js'
import { orSkip, Skip, undeclared } from '../../verdict.js'
import { NoReply, type Reply } from '../../wire/http.js'
import type { Context } from '../context.js'
import { cappedExample, isOptional, mayDestroy, placeholdersOf, requiredIds } from '../example.js'
import { typedFor } from '../ids.js'
import { isPrivate } from '../visibility.js'
import type { Belongings } from './belongings.js'
import { isShownToBeOwn } from './ownership.js'
import type { Sender } from './sender.js'
import { type InputOptions, type PlayScenario, Sources } from './sources.js'

const READING_SHELF = ''

/**
 * Finds or makes one caller's real ids. Reading tools share a shelf of them. Each acting tool has its own,
 * so that what one tool locks or deletes is not what the next one needs.
 */
export class Resources {
  /** Planted in the text of every private resource that this caller makes. */
  readonly marker = newMarker()
  readonly #sources: Sources
  readonly #belongings: Belongings
  readonly #renewed = new Set<string>()

  constructor(
    private readonly run: Context,
    private readonly caller: Sender,
    play: PlayScenario,
  ) {
    this.#belongings = caller.belongings
    this.#sources = new Sources(run, caller, play, (tool, options) => this.inputFor(tool, options))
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
    const shelf = this.#belongings.shelves.get(tool.name)
    if (shelf && requiredIds(tool) > 0 && this.renew(tool)) {
      const input = await orSkip(() => this.inputFor(tool, options))
      if (!(input instanceof Skip)) return input
      this.#belongings.shelves.set(tool.name, shelf)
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
  spareId(resource: string, marker = this.marker): Promise<Id> {
    return this.#sources.obtain(resource, READING_SHELF, [resource], marker)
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
    const ids = [...(this.#belongings.shelves.get(tool.name)?.values() ?? [])]
    return this.#belongings.made.some(({ id }) => ids.includes(id)) && this.#belongings.shelves.delete(tool.name)
  }

  /** Removes what it can, newest first, and says what is left. */
  async removeAll(keepInUse: boolean): Promise<string[]> {
    const inUse = [...this.#belongings.shelves.values()].flatMap((shelf) => [...shelf.values()])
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
    await this.#tidyWith(tool, resource, id)
  }

  async #tidyWith(tool: Tool, resource: string, id: Id): Promise<Reply> {
    const input = await this.inputFor(tool, { given: this.aim(tool, resource, id), lean: true })
    return this.caller.call(tool, input, { purpose: 'cleanup' })
  }

  async #owns(resource: string, id: Id): Promise<boolean> {
    const made = this.#belongings.find(resource, id)
    if (made) made.isOwn ??= await isShownToBeOwn(this.run, made, (tool) => this.#tidyWith(tool, resource, made.id))
    return made?.isOwn ?? false
  }

  async #idFor(tool: Tool, resource: string, shelf: string, making: string[], rank = 0): Promise<Id> {
    const id = await this.#shelved(resource, shelf, making, rank)
    // Until somebody has written a tool's example, nobody has agreed to what it may change.
    const isGiven = Object.values(this.run.target.ids[resource] ?? {}).includes(id)
    const mayHarm =
      mayDestroy(this.run.contract, tool, resource) || (tool.kind === 'acting' && !tool.declared?.example && !isGiven)
    if (!mayHarm || (await this.#owns(resource, id))) return id
    const skip = new Skip(
      `${tool.name} may do harm, and the kit has no ${resource} that is surely its own.`,
      'contract',
    )
    if (this.#belongings.find(resource, id)) this.#sources.giveUp(resource, skip)
    throw skip
  }

  async #shelved(resource: string, name: string, making: string[], rank = 0): Promise<Id> {
    const shelf = this.#belongings.shelves.get(name) ?? new Map<string, Id>()
    this.#belongings.shelves.set(name, shelf)
    if (making.includes(resource)) throw new Skip(`Making one ${resource} needs another.`, 'contract')
    const place = `${resource}/${rank}`
    if (!shelf.has(place)) {
      const id = this.#mayBorrow(name, resource)
        ? await this.#shelved(resource, READING_SHELF, making, rank)
        : await this.#sources.obtain(resource, name, [...making, resource], this.marker)
      shelf.set(place, id)
    }
    return shelf.get(place) as Id
  }

  /** What everybody can see is made as seldom as will do, so a tool shares it until it has been refused. */
  #mayBorrow(shelf: string, resource: string): boolean {
    const tool = this.run.tools.find(({ name }) => name === shelf)
    return tool?.destructive === false && !isPrivate(this.run.contract, resource) && !this.#renewed.has(shelf)
  }
}

function shelfOf(tool: Tool): string {
  return tool.kind === 'reading' ? READING_SHELF : tool.name
}
