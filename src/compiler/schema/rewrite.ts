import { createHash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { tableFor } from '../patterns/plan.js'

/** A validator's code, with the declarations that it shares with others. */
export interface ValidatorCode {
  /** The body of a function that returns the validator, given `require`. */
  body: string
  declarations: string[]
}

/** Further problems are counted and not kept. Repair works from those that are, so the number is generous. */
export const MOST_PROBLEMS_KEPT = 20_000

const HELPERS = {
  tableMatcher: 'table-matcher',
  hasRepeats: 'has-repeats',
  isRegex: 'is-regex',
  isMultiple: 'is-multiple',
  linkedValidators: 'linked-validators',
}

const ADD_PROBLEM =
  /^const (err\d+) = (.*);\nif\(vErrors === null\)\{\nvErrors = \[\1\];\n\}\nelse \{\nvErrors\.push\(\1\);\n\}\nerrors\+\+;$/gm
const KEY_LOOP = /^for\(const (key\d+) of .*\{$/gm
const ESCAPE_KEY = /\b(key\d+)\.replace\(\/~\/g, "~0"\)\.replace\(\/\\\/\/g, "~1"\)/g

function boundProblems(code: string): string {
  return code
    .replace(ADD_PROBLEM, `if(errors++ < ${MOST_PROBLEMS_KEPT}) (vErrors ??= []).push($2);`)
    .replace(/^vErrors\.length = (_errs\d+);$/gm, 'vErrors.length = Math.min(vErrors.length, $1);')
    .replace(/^(validate\d+)\.errors = vErrors;$/gm, '$&\n$1.errorCount = errors;')
}

/** AJV escapes a key anew for each problem below it, and a caller may send one long key with much below it. */
function escapeKeysOnce(code: string): string {
  const escaped = new Set(Array.from(code.matchAll(ESCAPE_KEY), ([, key]) => key))
  return code
    .replace(KEY_LOOP, (loop, key) => (escaped.has(key) ? `${loop}\nlet ${key}Step;` : loop))
    .replace(ESCAPE_KEY, '($1Step ??= $&)')
}

/** Helpers are copied, so that generated code runs without Lintel's own and holds only what it uses. */
function helperCode(file: string): string {
  const source = readFileSync(new URL(`../helpers/${file}.js`, import.meta.url), 'utf8')
  return source
    .slice(source.indexOf('export function') + 'export '.length)
    .replaceAll('\r', '')
    .replace(/^ *(\/\*\*| \*).*\n/gm, '')
    .trim()
}

/** Bounds what AJV has no option for. It writes a statement to a line, and no text of the spec can begin one. */
export function rewriteValidator(code: string): ValidatorCode {
  const matchers: string[] = []
  const body = escapeKeysOnce(boundProblems(code))
    .replace(/^(const pattern\d+ = )new RegExp\((".*"), "u"\);$/gm, (line, start: string, literal: string) => {
      const table = tableFor(JSON.parse(literal))
      if (!table) return line
      const name = `matcher_${createHash('sha256').update(literal).digest('hex').slice(0, 12)}`
      matchers.push(`// ${literal}\nconst ${name} = tableMatcher(${JSON.stringify(table)})`)
      return `${start}${name};`
    })
    .replace(/^(const formats\d+ = ).*\.fullFormats\.regex;$/gm, '$1isRegex;')
  const used = Object.entries(HELPERS).filter(([name]) => [body, ...matchers].some((text) => text.includes(name)))
  return { body, declarations: [...used.map(([, file]) => helperCode(file)), ...new Set(matchers)] }
}
