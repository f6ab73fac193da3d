import { readFileSync } from 'node:fs'
import { Ajv2020, type ErrorObject, type ValidateFunction } from 'ajv/dist/2020.js'
import { type Document, isAlias, isMap, isNode, isScalar, LineCounter, parseDocument } from 'yaml'
import { listOf, type Path, pathOf, valueAt } from '../json.js'

/** The kit cannot run at all: exit code 2. */
export class SetupError extends Error {}

export interface Mistake {
  path: Path
  message: string
  /** A key or a choice that a newer format may have. */
  unknown?: boolean
}

const ajv = new Ajv2020({ allErrors: true, verbose: true, strict: false, validateSchema: false })
const TYPE_NAMES: Record<string, string> = {
  string: 'text',
  integer: 'a whole number',
  number: 'a number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a mapping of keys to values',
  null: 'empty',
}

/** Causes that the parser's own message does not name. */
const HINTS: [RegExp, string][] = [
  [/^```/m, 'Remove the ``` lines of the Markdown fence.'],
  [/(^|:) *\u00a0/m, 'The file has a no-break space where a plain one is needed.'],
  [/[[{,]\s*(\w+: )?\$\{/, 'Inside [ ] or { }, put quotes around a variable.'],
]

export function compileFormat(schema: object): ValidateFunction {
  return ajv.compile(schema)
}

/** A YAML or JSON text that can say on which line a value stands. */
export class Source {
  readonly #lines = new LineCounter()
  readonly #document: Document
  #value: unknown
  #overlay?: Source

  static read(file: string): Source {
    let text: string
    try {
      // A byte order mark stays in the text, whose hash must be that of the file.
      text = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(readFileSync(file))
    } catch (error) {
      const cause = error instanceof TypeError ? 'it is not UTF-8. Save it as UTF-8' : (error as Error).message
      throw new SetupError(`Cannot read ${file}: ${cause}.`)
    }
    return new Source(file, text)
  }

  constructor(
    readonly name: string,
    readonly text: string,
  ) {
    // Pretty errors would quote the line, which may hold a key.
    this.#document = parseDocument(text.replace(/^\ufeff/, '').replace(/\r(?!\n)/g, '\n'), {
      lineCounter: this.#lines,
      prettyErrors: false,
      merge: true,
    })
    const [error] = this.#document.errors
    if (error) {
      const hint = HINTS.find(([sign]) => sign.test(text))?.[1] ?? ''
      throw new SetupError(`${this.#position(error.pos[0])}: ${error.message}. ${hint}`.trim())
    }
    try {
      this.#value = this.#document.toJS()
    } catch (cause) {
      throw new SetupError(`${name}: ${(cause as Error).message}`)
    }
  }

  get value(): unknown {
    return this.#value
  }

  /** The same text with the value that an overlay makes of it. A mistake in what the overlay touches is shown there. */
  changedBy(overlay: Source, value: unknown): Source {
    const changed = new Source(this.name, this.text)
    changed.#value = value
    changed.#overlay = overlay
    return changed
  }

  /** The line of as much of the path as there is. */
  lineOf(path: Path): number {
    return Math.max(this.#lines.linePos(this.#offsetOf(path)).line, 1)
  }

  /** A scalar as it was typed, before YAML gave it a type. */
  typedAt(path: Path): string | undefined {
    const node = this.#document.getIn(path, true)
    const scalar = isAlias(node) ? node.resolve(this.#document) : node
    return isScalar(scalar) ? scalar.source : undefined
  }

  mistakesBy(format: ValidateFunction, value = this.value): Mistake[] {
    format(value)
    return (format.errors ?? []).filter(({ keyword }) => !['if', 'propertyNames'].includes(keyword)).map(explain)
  }

  describe({ path, message }: Mistake): string {
    const overlay = this.#overlay
    if (overlay && path.length > 1 && valueAt(overlay.value, path.slice(0, 2)))
      return overlay.describe({ path, message })
    return `${this.#position(this.#offsetOf(path))}: ${path.join('.') || 'the file'} ${message}`
  }

  assertNone(mistakes: Mistake[]): void {
    const inOrder = mistakes.toSorted((a, b) => this.#offsetOf(a.path) - this.#offsetOf(b.path))
    if (inOrder.length > 0) throw new SetupError(inOrder.map((mistake) => this.describe(mistake)).join('\n'))
  }

  #position(offset: number): string {
    const { line, col } = this.#lines.linePos(offset)
    return `${this.name}:${Math.max(line, 1)}:${Math.max(col, 1)}`
  }

  #offsetOf(path: Path): number {
    if (path.length === 0) return 0
    const parent = this.#document.getIn(path.slice(0, -1), true)
    const node = isMap(parent)
      ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === path.at(-1))?.key
      : this.#document.getIn(path, true)
    return isNode(node) && node.range ? node.range[0] : this.#offsetOf(path.slice(0, -1))
  }
}

function explain(error: ErrorObject): Mistake {
  const { keyword, instancePath, params, parentSchema, propertyName, message, data } = error
  const path = [...pathOf(instancePath), ...listOf(propertyName)]
  if (keyword === 'additionalProperties') {
    const known = Object.keys(parentSchema?.properties ?? {}).filter((name) => name !== '$schema')
    const advice = `is not a known key. The keys here are ${known.join(', ')}.`
    return { path: [...path, params.additionalProperty], message: advice, unknown: true }
  }
  if (keyword === 'enum') return { path, message: `must be one of ${params.allowedValues.join(', ')}.`, unknown: true }
  if (keyword === 'required') return { path, message: `needs the key ${params.missingProperty}.` }
  if (keyword === 'const') return { path, message: `must be ${params.allowedValue}.` }
  const quotedNumber = keyword === 'type' && /integer|number/.test(params.type) && /^"\d+"$/.test(JSON.stringify(data))
  if (quotedNumber) return { path, message: 'must be a number, without quotes.' }
  if (keyword === 'type' || keyword === 'pattern') {
    const types = listOf<string>(parentSchema?.type).map((type) => TYPE_NAMES[type])
    return { path, message: `must be ${(path.length > 0 && parentSchema?.title) || types.join(', or ')}.` }
  }
  return { path, message: `${message}.` }
}
