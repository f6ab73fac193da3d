import { isObject } from '../json.js'
import { Code, literal } from './print.js'

/** In characters of JSON. A module below the first is written out in full, which is easier to read. */
const LARGE_MODULE = 200_000
const LEAST_REPEAT = 120

interface Distinct {
  /** Its members that are objects or arrays are `Distinct` too. */
  members: [key: string, member: unknown][]
  isArray: boolean
  length: number
  /** How many other distinct values hold it. */
  uses: number
  written?: unknown
}

/**
 * A large value with a constant in place of each part that it repeats, and those constants' declarations. The tools of
 * one API have most of their schemas in common, and each copy would cost the server time and memory.
 */
export function withoutRepeats<Value extends object>(whole: Value): { value: Value; constants: string[] } {
  const numbers = new Map<string, number>()
  const distinct: Distinct[] = []

  function numberOf(value: object): number {
    const entries = Object.entries(value).filter(([, member]) => member !== undefined)
    const isArray = Array.isArray(value)
    const members: Distinct['members'] = []
    let signature = isArray ? '[' : '{'
    let length = 0
    for (const [key, member] of entries) {
      const number = isObject(member) || Array.isArray(member) ? numberOf(member) : undefined
      const inner = number === undefined ? undefined : (distinct[number] as Distinct)
      const text = inner ? `#${number}` : JSON.stringify(member)
      signature += `${key.length}:${key}${text},`
      length += key.length + 4 + (inner?.length ?? text.length)
      members.push([key, inner ?? member])
    }
    const known = numbers.get(signature)
    if (known !== undefined) return known
    for (const [, member] of members) if (isDistinct(member)) member.uses++
    numbers.set(signature, distinct.length)
    return distinct.push({ members, isArray, length, uses: 0 }) - 1
  }

  const root = distinct[numberOf(whole)] as Distinct
  if (root.length < LARGE_MODULE) return { value: whole, constants: [] }

  const constants: string[] = []
  // A value's members come before it.
  for (const one of distinct) {
    const entries = one.members.map(([key, member]) => [key, isDistinct(member) ? member.written : member] as const)
    one.written = one.isArray ? entries.map(([, member]) => member) : Object.fromEntries(entries)
    if (one.uses < 2 || one.length < LEAST_REPEAT) continue
    const name = `repeat${constants.length + 1}`
    constants.push(`const ${name} = ${literal(one.written, '', name.length + 18)} as const`)
    one.written = new Code(name)
  }
  return { value: root.written as Value, constants }
}

const isDistinct = (member: unknown): member is Distinct => isObject(member)
