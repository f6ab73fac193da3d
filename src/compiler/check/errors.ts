import { LIMIT_CODES } from '../../definition/codes.js'
import { suggest } from '../../definition/suggest.js'
import type { Path, Report } from '../diagnostics.js'
import { own } from '../json.js'
import { BUILT_INS, builtInsOf } from '../language.js'
import { limitGiving } from '../limit-codes.js'
import { FILE_PLACEHOLDERS, fixedValues, placeholdersOf } from '../sentences.js'
import type { Spec } from '../spec.js'

/** The built-in codes that a handler can throw, and that its tool may therefore list. */
const THROWABLE = { not_found: true, upstream_limited: true, upstream_unavailable: true }

export function checkErrors(spec: Spec, report: Report): void {
  const builtIns = builtInsOf(spec)
  const fixed = Object.keys(fixedValues(spec))
  for (const [code, error] of Object.entries(spec.errors)) {
    const path = ['errors', code]
    if (own(builtIns, code)) {
      const limit = own(BUILT_INS, code)?.feature && limitGiving(code, spec)
      const cause = limit ? `, since the limit ${limit} refuses with it` : ''
      report.add('conflict', path, `is a built-in code${cause}. Reword it under sentences, or rename it.`)
    }
    for (const name of placeholdersOf(typeof error === 'string' ? error : error.sentence)) {
      if (!FILE_PLACEHOLDERS.includes(name) || spec.files) continue
      report.add('placeholder', path, `uses {${name}}, and the spec has no files. Add files, or remove it.`)
    }
  }

  for (const [code, sentence] of Object.entries(spec.sentences)) {
    const builtIn = own(builtIns, code)
    if (builtIn) checkPlaceholders(sentence, [...(builtIn.placeholders ?? []), ...fixed], ['sentences', code], report)
    else if (LIMIT_CODES.some((one) => one === code)) checkIdleSentence(code, sentence, spec, report)
    else {
      const fix = suggest(code, Object.keys(builtIns)) ?? "A code of the service's own goes under errors."
      report.add('undeclared', ['sentences', code], `is not a built-in code. ${fix}`)
    }
  }

  const checkList = (codes: readonly string[], path: Path, allowed: object): void => {
    for (const [index, code] of codes.entries()) {
      if (own(builtIns, code) && !Object.hasOwn(allowed, code)) {
        report.add('conflict', [...path, index], `names ${code}, which Lintel gives by itself. Remove it.`)
      } else report.expectDeclared([...path, index], code, 'errors', allowed)
    }
  }
  const forTools = { ...spec.errors, ...THROWABLE }
  for (const [name, tool] of Object.entries(spec.tools)) checkList(tool.errors, ['tools', name, 'errors'], forTools)
  checkList(spec.files?.errors ?? [], ['files', 'errors'], spec.errors)
}

/** The rewording may stay while its limit is not enforced, as under an overlay. */
function checkIdleSentence(code: string, sentence: string, spec: Spec, report: Report): void {
  const path = ['sentences', code]
  const allowed = [...(own(BUILT_INS, code)?.placeholders ?? []), ...Object.keys(fixedValues(spec))]
  if (own(spec.errors, code)) report.add('conflict', path, "is this spec's own code. Word it under errors.")
  else checkPlaceholders(sentence, allowed, path, report)
}

function checkPlaceholders(sentence: string, allowed: readonly string[], path: Path, report: Report): void {
  for (const name of placeholdersOf(sentence).filter((one) => !allowed.includes(one))) {
    const choices = `It may use ${allowed.map((one) => `{${one}}`).join(', ')}.`
    report.add('placeholder', path, `uses {${name}}, which has no value here. ${choices}`)
  }
}
