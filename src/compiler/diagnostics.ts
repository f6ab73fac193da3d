import { suggest } from '../definition/suggest.js'

/** Keys and indexes, from the top of the merged spec. */
export type Path = readonly (string | number)[]

export interface Position {
  file: string
  line: number
  column: number
}

export type DiagnosticCode =
  | 'unreadable'
  | 'syntax'
  | 'duplicate'
  | 'unknown-key'
  | 'missing-key'
  | 'invalid-value'
  | 'undeclared'
  | 'conflict'
  | 'placeholder'
  | 'schema'
  | 'pointer'
  | 'example'
  | 'scenario'
  | WarningCode

/** What is probably not meant, and stops nothing. */
type WarningCode =
  | 'cut-text'
  | 'anonymous-reach'
  | 'anonymous-unlimited'
  | 'unlisted-id'
  | 'unknown-format'
  | 'rejected-name'
  | 'near-placeholder'
  | 'many-pages'
  | 'unaffordable'

export interface Diagnostic extends Position {
  code: DiagnosticCode
  /** What is wrong, and the fix. */
  message: string
}

export const formatPosition = ({ file, line, column }: Position): string => `${file}:${line}:${column}`

const formatMistake = (one: Diagnostic): string => `${formatPosition(one)} ${one.message} [${one.code}]`

export const formatWarning = (one: Diagnostic): string => formatMistake({ ...one, message: `warning: ${one.message}` })

/** In the order of their files. A shared schema is visited once for each use, and its mistake is still one mistake. */
export function inOrder(found: readonly Diagnostic[]): Diagnostic[] {
  const sorted = found.toSorted((a, b) => a.file.localeCompare(b.file) || a.line - b.line || a.column - b.column)
  return [...new Map(sorted.map((one) => [formatMistake(one), one])).values()]
}

/** Every mistake of a spec, in the order of its files. */
export class SpecError extends Error {
  override readonly name = 'SpecError'
  readonly diagnostics: readonly Diagnostic[]

  constructor(found: readonly Diagnostic[]) {
    const diagnostics = inOrder(found)
    super(diagnostics.map(formatMistake).join('\n'))
    this.diagnostics = diagnostics
  }
}

/** Collects mistakes and warnings, so that one run shows them all. */
export class Report {
  readonly diagnostics: Diagnostic[]
  readonly warnings: Diagnostic[] = []
  readonly #locate: (path: Path) => Position
  readonly #discarded = new Set<string>()

  constructor(locate: (path: Path) => Position, earlier: readonly Diagnostic[]) {
    this.#locate = locate
    this.diagnostics = [...earlier]
  }

  /** `problem` continues a sentence that begins with the path. */
  add(code: DiagnosticCode, path: Path, problem: string): void {
    if (this.isDiscarded(path)) return
    const subject = path.length > 0 ? showPath(path) : 'The spec'
    this.diagnostics.push({ ...this.#locate(path), code, message: `${subject} ${problem}` })
  }

  warn(code: WarningCode, path: Path, problem: string): void {
    if (this.isDiscarded(path)) return
    this.warnings.push({ ...this.#locate(path), code, message: `${showPath(path)} ${problem}` })
  }

  /** Marks a value whose mistake is already reported, so that what follows from it is not. */
  discard(path: Path): void {
    this.#discarded.add(path.join('\n'))
  }

  isDiscarded(path: Path): boolean {
    return path.some((_, index) => this.#discarded.has(path.slice(0, index + 1).join('\n')))
  }

  /** Whether this value, or anything in it, is discarded. */
  hasDiscardedWithin(path: Path): boolean {
    const start = `${path.join('\n')}\n`
    return this.isDiscarded(path) || [...this.#discarded].some((one) => one.startsWith(start))
  }

  /** Reports a name that its section does not have. */
  expectDeclared(path: Path, name: string, section: string, declared: object): boolean {
    if (Object.hasOwn(declared, name)) return true
    const fix = suggest(name, Object.keys(declared)) ?? 'Declare it there, or remove it here.'
    const problem = `names ${JSON.stringify(name)}, which is not under ${section}. ${fix}`
    if (!this.isDiscarded([section])) this.add('undeclared', path, problem)
    return false
  }
}

export function showPath(path: Path): string {
  const step = (key: string | number): string =>
    typeof key === 'string' && /^[\w$:/*-]+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`
  return path.map(step).join('').replace(/^\./, '')
}
