export type Json = Record<string, unknown>

/** One way to falsify one tool's results. */
export interface Lie {
  tool: string
  kind: Kind | 'not done'
  /** A pointer with * for each item. Left out, every place of that kind. */
  field?: string
}

const ISO_TIME = /^\d{4}-\d\d-\d\dT/
const UUID = /^[0-9a-f]{8}-[0-9a-f-]{27}$/
const DAY = 86_400_000

/** Each keeps the value's shape, so that a schema does not give it away. */
const FALSIFIERS = {
  number: (value: number) => value + 1,
  boolean: (value: boolean) => !value,
  list: () => [],
  link: (value: string) => `${value}x`,
  time: (value: string) => new Date(Date.parse(value) - 365 * DAY).toISOString(),
  id: (value: string) => value.slice(0, -1) + (value.endsWith('0') ? '1' : '0'),
  text: (value: string) => `x${value}`,
}
type Kind = keyof typeof FALSIFIERS

function kindOf(value: unknown): Kind | undefined {
  if (Array.isArray(value)) return value.length > 0 ? 'list' : undefined
  if (typeof value === 'number') return 'number'
  if (typeof value === 'boolean') return 'boolean'
  if (typeof value !== 'string') return undefined
  return value.startsWith('http') ? 'link' : ISO_TIME.test(value) ? 'time' : UUID.test(value) ? 'id' : 'text'
}

/** Rebuilds an output. Where `change` gives a value, that stands. */
function rebuilt(value: unknown, change: (value: unknown, kind: Kind, field: string) => unknown, field = ''): unknown {
  const kind = field.startsWith('/_untrusted') ? undefined : kindOf(value)
  const changed = kind && change(value, kind, field)
  if (changed !== undefined) return changed
  if (Array.isArray(value)) return value.map((item) => rebuilt(item, change, `${field}/*`))
  if (typeof value !== 'object' || value === null) return value
  return Object.fromEntries(
    Object.entries(value).map(([key, child]) => [key, rebuilt(child, change, `${field}/${key}`)]),
  )
}

export function falsified(output: Json, lie: Lie): Json {
  return rebuilt(output, (value, kind, field) =>
    kind === lie.kind && (lie.field ?? field) === field ? FALSIFIERS[kind](value as never) : undefined,
  ) as Json
}

/** The lies that an output gives room for. */
export function liesAbout(tool: string, output: Json, byField: boolean): Lie[] {
  const lies: Lie[] = []
  rebuilt(output, (_, kind, field) => void lies.push({ tool, kind, field: byField ? field : undefined }))
  return lies
}

export const nameOf = ({ tool, kind, field }: Lie): string => `${tool}: ${[kind, field].filter(Boolean).join(' ')}`
