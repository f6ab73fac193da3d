import { randomInt } from 'node:crypto'

export type Scrub = (text: string) => string

const MARK = '[argument]'
const ROOT = 0

/** Aho and Corasick's automaton, which finds any number of strings in one pass over a text. */
class Finder {
  /** The trie's nodes, in a hash table by parent and character. A Map would take ten times the memory. */
  private readonly slots: Int32Array
  private readonly parents: Int32Array
  private readonly characters: Uint16Array
  /** For each node, that of the longest proper suffix of its text. */
  private readonly fallbacks: Int32Array
  /** For each node, the length of the longest string that its text ends with. */
  private readonly longest: Int32Array
  /** Random, so that no caller can choose strings that collide. */
  private readonly factors = [randomInt(2 ** 31) * 2 + 1, randomInt(2 ** 31) * 2 + 1] as const
  private size = 1

  constructor(strings: string[]) {
    const most = strings.reduce((sum, { length }) => sum + length, 1)
    this.slots = new Int32Array(2 ** Math.ceil(Math.log2(most * 2)))
    this.parents = new Int32Array(most)
    this.characters = new Uint16Array(most)
    this.fallbacks = new Int32Array(most)
    this.longest = new Int32Array(most)

    // Level by level, because a node's fallback is always nearer the root.
    const growing = strings.map((text) => ({ text, node: ROOT })).sort((a, b) => b.text.length - a.text.length)
    for (let depth = 1; growing.length > 0; depth++) {
      for (const branch of growing) {
        branch.node = this.grow(branch.node, branch.text.charCodeAt(depth - 1))
        if (branch.text.length === depth) this.longest[branch.node] = depth
      }
      while (growing.at(-1)?.text.length === depth) growing.pop()
    }
  }

  /** The stretches of the text that the strings cover, in order. Those that touch are joined. */
  stretchesIn(text: string): { start: number; end: number }[] {
    const stretches: { start: number; end: number }[] = []
    for (let end = 1, node = ROOT; end <= text.length; end++) {
      node = this.follow(node, text.charCodeAt(end - 1))
      let start = end - (this.longest[node] as number)
      if (start === end) continue
      while ((stretches.at(-1)?.end ?? -1) >= start) start = Math.min(start, stretches.pop()?.start ?? start)
      stretches.push({ start, end })
    }
    return stretches
  }

  /** The slot that holds this child, or the empty one where it belongs. */
  private slotOf(parent: number, character: number): number {
    const mask = this.slots.length - 1
    const mixed = Math.imul(parent, this.factors[0]) + Math.imul(character, this.factors[1])
    for (
      let slot = Math.imul(mixed ^ (mixed >>> 15), this.factors[0]) >>> Math.clz32(mask);
      ;
      slot = (slot + 1) & mask
    ) {
      const node = this.slots[slot] as number
      if (node === ROOT || (this.parents[node] === parent && this.characters[node] === character)) return slot
    }
  }

  private follow(from: number, character: number): number {
    for (let node = from; ; node = this.fallbacks[node] as number) {
      const child = this.slots[this.slotOf(node, character)] as number
      if (child !== ROOT || node === ROOT) return child
    }
  }

  private grow(parent: number, character: number): number {
    const slot = this.slotOf(parent, character)
    if (this.slots[slot] !== ROOT) return this.slots[slot] as number
    const node = this.size++
    const fallback = parent === ROOT ? ROOT : this.follow(this.fallbacks[parent] as number, character)
    this.parents[node] = parent
    this.characters[node] = character
    this.fallbacks[node] = fallback
    this.longest[node] = this.longest[fallback] as number
    this.slots[slot] = node
    return node
  }
}

/** Shorter values are too likely to be part of the message itself. */
const SHORTEST_SCRUBBED = 4

/** Each string, also as JSON would quote it. */
function secretsIn(args: unknown): string[] {
  // A set visits what is added while it is walked, and ends any cycle that a handler has made.
  const objects = new Set<object>([[args]])
  const secrets = new Set<string>()
  for (const object of objects) {
    for (const value of Object.values(object)) {
      if (typeof value === 'object' && value !== null) objects.add(value)
      if (typeof value !== 'string' || value.length < SHORTEST_SCRUBBED) continue
      secrets.add(value).add(JSON.stringify(value).slice(1, -1))
    }
  }
  return [...secrets]
}

/** Takes a call's arguments out of texts, in time that grows only with the size of both. */
export function scrubberFor(args: unknown): Scrub {
  const secrets = secretsIn(args)
  let finder = new Finder([])
  let known = 0
  return (text) => {
    // Most messages are short, and cannot hold the arguments that would cost most to look for.
    const fitting = secrets.filter(({ length }) => length <= text.length)
    if (fitting.length > known) [finder, known] = [new Finder(fitting), fitting.length]
    const stretches = finder.stretchesIn(text)
    const kept = stretches.map(({ start }, index) => text.slice(stretches[index - 1]?.end ?? 0, start))
    return [...kept, text.slice(stretches.at(-1)?.end ?? 0)].join(MARK)
  }
}

/** The ways in which an error may quote a token: as it is, from a URL or a form, and from a Basic header. */
export function spellingsOfSecret(token: string): string[] {
  const inBase64 = [token, `${token}:`].map((text) => Buffer.from(text).toString('base64'))
  return [token, encodeURIComponent(token), new URLSearchParams({ '': token }).toString().slice(1), ...inBase64]
}
