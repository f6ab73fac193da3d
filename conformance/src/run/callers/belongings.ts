import type { Id } from '../../config/target.js'
import { counted } from '../../config/units.js'
import { proseOf } from '../../generate/variations.js'
import { isObject, valuesAt } from '../../json.js'
import type { Tool } from '../../tools/tool.js'
import type { Reply } from '../../wire/http.js'
import type { Message } from '../../wire/json-rpc.js'
import type { Context } from '../context.js'
import { idIn, isSameId } from '../ids.js'

export interface Made {
  resource: string
  id: Id
  /** The ids that it was made with, by resource. */
  parents: Record<string, Id>
  /** The prose that it was made with. */
  texts: string[]
  reply: Reply
  /** Undefined until it is shown: a guessed source may give the id of something that was there before. */
  isOwn?: boolean
  /** It has been handed to some tool. */
  isTaken?: boolean
}

const MOST_IDS_SHOWN = 5

/** What one caller's calls have made, and not yet removed. */
export class Belongings {
  made: Made[] = []
  /** The ids that are set aside for a tool, or for all that read, by resource and rank. */
  readonly shelves = new Map<string, Map<string, Id>>()
  /** By tool, the calls that may have made something whose id the kit does not have. */
  readonly #untraced = new Map<string, number>()

  constructor(private readonly run: Context) {}

  find(resource: string, id: unknown): Made | undefined {
    return this.made.find((made) => made.resource === resource && isSameId(made.id, id))
  }

  /** Keeps track of what a successful acting call made or removed. */
  note(tool: Tool, input: unknown, reply: Reply, messageId: Message['id'], isTaken = false): void {
    if (tool.kind === 'reading') return
    if (tool.destructive) this.shelves.delete(tool.name)
    const isVouched = tool.declared?.example !== undefined
    const texts = isObject(input) ? proseOf(tool, input).map(({ value }) => value) : []
    let isTraced = !tool.makesResource && (isVouched || Object.keys(tool.ids).length > 0)
    for (const [resource, { source, remove }] of Object.entries(this.run.contract.resources)) {
      const pointers = Object.keys(tool.ids).filter((pointer) => tool.ids[pointer] === resource)
      const passed = pointers.flatMap((pointer) => valuesAt(input, pointer))
      const wasPassed = (id: unknown): boolean => passed.some((given) => isSameId(given, id))
      const id = source?.tool === tool.name ? idIn(reply, { resource, source, tool }, messageId) : undefined
      const isOwn = (isVouched && Boolean(source?.at ?? source?.match)) || undefined
      const isNew = id !== undefined && !wasPassed(id) && !this.find(resource, id)
      if (isNew) this.made.push({ resource, id, parents: parentsIn(tool, input), texts, reply, isOwn, isTaken })
      isTraced ||= isNew || (id !== undefined && isVouched)
      if (remove !== tool.name) continue
      const removed = this.made.filter((made) => made.resource === resource && wasPassed(made.id))
      const isRemoved = (made: Made): boolean => removed.some((one) => one.id === made.id && one.reply === made.reply)
      this.made = this.made.filter((made) => !isRemoved(made))
    }
    if (!isTraced) this.#untraced.set(tool.name, (this.#untraced.get(tool.name) ?? 0) + 1)
  }

  take(resource: string, id: Id): Id {
    const made = this.find(resource, id)
    if (made) made.isTaken = true
    return id
  }

  /** What a scenario made. It may be known as another resource already, as an image is the upload that it came by. */
  adopt(resource: string, id: Id, reply: Reply): void {
    const twin = this.made.findLast((made) => made.id === id && made.reply === reply)
    if (twin?.resource !== resource)
      this.made.push({ parents: {}, texts: [], ...twin, resource, id, reply, isOwn: true })
  }

  /** What is still there, so that somebody can remove it. */
  leftovers(): string[] {
    const own = this.made.filter(({ isOwn }) => isOwn !== false)
    const untraced = new Map(this.#untraced)
    for (const { resource } of this.made.filter(({ isOwn }) => isOwn === false)) {
      const tool = String(this.run.contract.resources[resource]?.source?.tool)
      untraced.set(tool, (untraced.get(tool) ?? 0) + 1)
    }
    const known = [...new Set(own.map(({ resource }) => resource))].map((resource) => {
      const ids = own.filter((made) => made.resource === resource).map(({ id }) => id)
      const more = ids.length > MOST_IDS_SHOWN ? ` and ${ids.length - MOST_IDS_SHOWN} more` : ''
      return `${resource} ${ids.slice(0, MOST_IDS_SHOWN).join(', ')}${more}`
    })
    return [...known, ...[...untraced].map(([tool, count]) => `whatever ${counted(count, 'call')} of ${tool} made`)]
  }
}

function parentsIn({ ids }: Tool, input: unknown): Record<string, Id> {
  const pairs = Object.entries(ids).flatMap(([pointer, resource]) =>
    valuesAt(input, pointer).map((value) => [resource, value]),
  )
  return Object.fromEntries(pairs)
}
