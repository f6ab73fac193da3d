import type { Contract } from '../config/contract.js'
import { type JsonObject, placesOf, valueAt, withEvery } from '../json.js'
import type { Tool } from '../tools/tool.js'
export function cappedExample({ example = {}, cost, takesCap }: Tool): JsonObject {
  return cost === undefined || !takesCap ? example : { ...example, maxCredits: cost }
}

/** The different values that the example has for ids of one resource. */
export function placeholdersOf({ ids, example }: Tool, resource: string): unknown[] {
  const places = Object.keys(ids).flatMap((pointer) => (ids[pointer] === resource ? placesOf(example, pointer) : []))
  return [...new Set(places.map((path) => valueAt(example, path)))]
}

export function requires(tool: Tool, resource: string): boolean {
  return Object.entries(tool.ids).some(([pointer, name]) => name === resource && !isOptional(tool, pointer))
}

export function requiredIds(tool: Tool): number {
  return Object.keys(tool.ids).filter((pointer) => !isOptional(tool, pointer)).length
}

/** Placeholders need not be valid ids, so only a missing property counts as a mistake here. */
export function isOptional(tool: Tool, pointer: string): boolean {
  const without = withEvery(cappedExample(tool), pointer, undefined)
  const isArrayItem = /\/(\*|\d+)$/.test(pointer)
  return !isArrayItem && !tool.inputMistake(without, ['required', 'dependentRequired', 'minProperties'])
}

/** An optional id of another kind than the required one is only referred to, like the image of a replaced slide. */
export function mayDestroy({ resources }: Contract, tool: Tool, resource: string): boolean {
  const required = Object.entries(tool.ids).filter(([pointer]) => !isOptional(tool, pointer))
  const isSubject = required.length === 0 || required.some(([, name]) => name === resource)
  return tool.destructive && (isSubject || resources[resource]?.remove === tool.name)
}
