export type JsonObject = Record<string, unknown>
export type Path = (string | number)[]

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

export function pathOf(pointer: string): string[] {
  return pointer
    .split('/')
    .slice(1)
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'))
}

export function pointerTo(path: Path): string {
  return path.map((step) => `/${String(step).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('')
}

export function valueAt(root: unknown, path: Path): unknown {
  let value = root
  for (const step of path) {
    if (typeof value !== 'object' || value === null || !Object.hasOwn(value, step)) return undefined
    value = (value as JsonObject)[step]
  }
  return value
}

/** A copy with one value replaced or, given `undefined`, removed. */
export function withValue<T>(root: T, [step, ...rest]: Path, value: unknown): T {
  if (step === undefined) return value as T
  const child = withValue(valueAt(root, [step]), rest, value)
  if (Array.isArray(root)) {
    return (child === undefined ? root.toSpliced(Number(step), 1) : root.toSpliced(Number(step), 1, child)) as T
  }
  const copy: JsonObject = { ...(root as JsonObject), [step]: child }
  if (child === undefined) delete copy[step]
  return copy as T
}

/** The places in `root` that a pointer names, where `*` stands for every array item. */
export function placesOf(root: unknown, pointer: string): Path[] {
  let paths: Path[] = [[]]
  for (const step of pathOf(pointer)) {
    paths = paths.flatMap((path) => {
      const parent = valueAt(root, path)
      if (step === '*' && Array.isArray(parent)) return parent.map((_, index) => [...path, index])
      return valueAt(parent, [step]) === undefined ? [] : [[...path, step]]
    })
  }
  return paths
}

export function valuesAt(root: unknown, pointer: string): unknown[] {
  return placesOf(root, pointer).map((path) => valueAt(root, path))
}

export function withEvery<T>(root: T, pointer: string, value: unknown): T {
  // Last first, so that removing an array item does not move the next place.
  return placesOf(root, pointer).reduceRight((copy, path) => withValue(copy, path, value), root)
}

/** Every scalar and empty container, with its path. */
export function leavesOf(value: unknown, path: Path = []): [Path, unknown][] {
  const children = typeof value === 'object' && value !== null ? Object.entries(value) : []
  if (children.length === 0) return [[path, value]]
  return children.flatMap(([step, child]) => leavesOf(child, [...path, step]))
}

export function listOf<T>(value: T | T[] | undefined | null): T[] {
  if (value === undefined || value === null) return []
  return Array.isArray(value) ? value : [value]
}
