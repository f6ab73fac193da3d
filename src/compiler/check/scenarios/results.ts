import { type CallStep, GIVEN_NAMES, type Upload, uploadsOf } from '../../../definition/scenarios.js'
import type { Path, Report } from '../../diagnostics.js'
import { parsePointer } from '../../json.js'
import type { Spec } from '../../spec.js'
import { ExpectedValues } from './expected.js'
import { checkPlaceholders, type Kept, typesInWords } from './placeholders.js'
import { checkResultPointer, mayBe, type Shape } from './pointers.js'
import { checkUploadCode } from './refusals.js'

/** Checks what steps say of their results against the tools' output schemas. */
export class ResultChecks {
  readonly #expected: ExpectedValues

  constructor(
    private readonly spec: Spec,
    private readonly report: Report,
  ) {
    this.#expected = new ExpectedValues(report)
  }

  /** Adds what the step keeps to `kept`. */
  check(step: CallStep, result: Shape, kept: Kept, path: Path): void {
    const { report } = this
    for (const [name, pointer] of Object.entries(step.keep ?? {})) {
      const at = [...path, 'keep', name]
      if (GIVEN_NAMES.includes(name)) report.add('conflict', at, 'is a name that every scenario has. Choose another.')
      this.#checkSingle(pointer, at)
      kept.set(name, checkResultPointer(result, pointer, at, report))
    }
    for (const key of ['expect', 'lacks'] as const) {
      for (const [pointer, expected] of Object.entries(step[key] ?? {})) {
        const at = [...path, key, pointer]
        checkPlaceholders(expected, kept, at, report)
        this.#expected.check(expected, checkResultPointer(result, pointer, at, report), kept, at)
      }
    }
    for (const [index, pointer] of (step.absent ?? []).entries()) {
      checkResultPointer(result, pointer, [...path, 'absent', index], report)
    }
    for (const [index, upload] of uploadsOf(step).entries()) {
      this.#checkUpload(upload, result, [...path, 'upload', ...(Array.isArray(step.upload) ? [index] : [])])
    }
    for (const pointer of Object.keys(step.fetch ?? {})) this.#checkLink(pointer, result, [...path, 'fetch', pointer])
  }

  #checkSingle(pointer: string, path: Path): void {
    if (!parsePointer(pointer).includes('*')) return
    this.report.add('pointer', path, 'must lead to one value. Write an index, such as 0, in place of *.')
  }

  #checkLink(pointer: string, result: Shape, path: Path): void {
    const shape = checkResultPointer(result, pointer, path, this.report)
    if (!mayBe(shape, 'string')) this.report.add('pointer', path, `must lead to a link, not to ${typesInWords(shape)}.`)
  }

  #checkUpload({ at, base64, text, refused }: Upload, result: Shape, path: Path): void {
    const { spec, report } = this
    this.#checkSingle(at, [...path, 'at'])
    this.#checkLink(at, result, [...path, 'at'])
    if (base64 === undefined && text === undefined) report.add('missing-key', path, 'has no file. Add base64 or text.')
    if (base64 !== undefined && text !== undefined) report.add('conflict', path, 'has both base64 and text. Keep one.')
    // Node skips what it cannot decode, so a damaged file would be sent as another.
    if (base64 !== undefined && Buffer.from(base64, 'base64').toString('base64') !== base64.replace(/\s/g, '')) {
      const fix = 'Write whole groups of four letters, digits, + and /, with = to fill the last.'
      report.add('invalid-value', [...path, 'base64'], `is not base64. ${fix}`)
    }
    if (refused !== undefined) checkUploadCode(refused, spec, [...path, 'refused'], report)
  }
}
