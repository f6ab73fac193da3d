import { readFileSync } from 'node:fs'
import { relative, resolve } from 'node:path'
import { type Document, isAlias, isMap, LineCounter, parseAllDocuments, visit, type YAMLError } from 'yaml'
import { type Commented, commentedValues } from './comments.js'
import type { Diagnostic, DiagnosticCode, Path, Position } from './diagnostics.js'
import { isObject, type JsonObject, plainCopy } from './json.js'
import { descend, keyText, offsetOf } from './nodes.js'

/** One YAML document of a spec. */
export interface Source {
  data: JsonObject
  /** The position of as much of the path as this document has, and how many steps that is. */
  find(path: Path): Position & { depth: number }
  /** The unquoted values that a comment touches. One that has aliases is listed under each of its paths. */
  commented(): (Commented & { position: Position })[]
}

// Room for an anchor in each of thousands of tools, and far too little for an alias bomb.
const MAX_ALIASES = 10_000
const MAX_NESTING = 100

/** A path as the person at the terminal would type it. */
export function displayPath(path: string): string {
  const near = relative(process.cwd(), path)
  return near.startsWith('..') ? resolve(path) : near || '.'
}

/** The file's documents. One with a mistake is left out, and the mistake is added to `problems`. */
export function readSources(path: string, problems: Diagnostic[]): Source[] {
  const file = displayPath(path)
  const lineCounter = new LineCounter()
  const positionAt = (offset: number): Position => {
    const { line, col } = lineCounter.linePos(offset)
    return { file, line: Math.max(line, 1), column: Math.max(col, 1) }
  }
  const complain = (code: DiagnosticCode, offset: number, message: string): [] => {
    problems.push({ ...positionAt(offset), code, message })
    return []
  }

  let text: string
  try {
    text = new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path)).replaceAll(/\r\n?/g, '\n')
  } catch (error) {
    const cause = error instanceof TypeError ? 'it is not UTF-8. Save it as UTF-8' : (error as Error).message
    return complain('unreadable', 0, `The file cannot be read: ${cause}.`)
  }
  if (text.includes('\0')) return complain('unreadable', 0, 'The file holds NUL bytes. Save it as UTF-8.')

  const options = { lineCounter, merge: true, prettyErrors: false, uniqueKeys: false, stringKeys: true }
  return parseAllDocuments(text, options).flatMap((document): Source[] => {
    // A parser that has lost its place finds every later token unexpected.
    const errors = [...document.errors, ...document.warnings].filter(
      ({ code }, index) => index === 0 || code !== 'UNEXPECTED_TOKEN',
    )
    // Until one of these is mended, the other errors say nothing.
    const rootCause = fenceCause(text) || invisibleCause(text)
    for (const error of rootCause ? errors.slice(0, 1) : errors) {
      const cause = rootCause || unquotedCause(text, error)
      complain('syntax', error.pos[0], `This is not valid YAML: ${error.message}.${cause}`)
    }
    if (errors.length > 0) return []
    const start = offsetOf(document.contents) ?? 0
    try {
      if (!checkNodes(document, complain)) return []
      const data: unknown = plainCopy(document.toJS({ maxAliasCount: MAX_ALIASES }))
      if (data === null) return []
      if (!isObject(data)) return complain('syntax', start, 'A spec file must be a map, with keys such as tools.')
      const find = (wanted: Path): Position & { depth: number } => {
        const { key, depth } = descend(document, wanted)
        return { ...positionAt(offsetOf(key) ?? start), depth }
      }
      const commented: Source['commented'] = () =>
        commentedValues(text, document, data).map((one) => ({ ...one, position: positionAt(one.comment.offset) }))
      return [{ data, find, commented }]
    } catch (error) {
      return complain('syntax', start, `This is not valid YAML: ${(error as Error).message}.`)
    }
  })
}

const fenceCause = (text: string): string => (/^```/m.test(text) ? ' Remove the ``` lines of the Markdown fence.' : '')

/** The parser's own message misleads when the cause looks like a space, often on another line. */
function invisibleCause(text: string): string {
  const found = /^ *\t|(?:^|:|-) *\u00a0/m.exec(text)
  if (!found) return ''
  const line = text.slice(0, found.index).split('\n').length
  return ` Line ${line} has ${found[0].endsWith('\t') ? 'a tab' : 'a no-break space'} where YAML takes only spaces.`
}

/** Plain text that YAML reads as something else. A comment that swallows a brace is noticed only on a later line. */
function unquotedCause(text: string, { code, pos }: YAMLError): string {
  if (code === 'BLOCK_AS_IMPLICIT_KEY') return ' If this is text that holds a colon, put it in quotes.'
  const lines = text.slice(0, pos[0]).split('\n')
  const index = lines.findLastIndex((line) => /^[^#]*\$ref: +#.*[}\]]/.test(line))
  if (index >= 0) return ` Put the $ref on line ${index + 1} in quotes, since # begins a comment.`
  const cut = lines.findLastIndex((line, at) => at >= lines.length - 2 && /^[^#'"]*[^\s#'":] +#\S/.test(line))
  return cut < 0 ? '' : ` If the # on line ${cut + 1} is part of a text, put the text in quotes.`
}

/** Finds what YAML allows and a spec cannot hold. False if the document cannot be turned into data. */
function checkNodes(
  document: Document,
  complain: (code: DiagnosticCode, at: number, message: string) => void,
): boolean {
  let usable = true
  const reject = (node: unknown, message: string): symbol => {
    complain('syntax', offsetOf(node) ?? 0, message)
    usable = false
    return visit.SKIP
  }
  const anchors = new Map<string, unknown>()
  visit(document, {
    Node(_, node, ancestors) {
      if (ancestors.length > 2 * MAX_NESTING) return reject(node, `This is nested over ${MAX_NESTING} levels deep.`)
      if (isAlias(node)) {
        const target = anchors.get(node.source)
        if (ancestors.some((one) => one === target)) return reject(node, `*${node.source} is inside its own anchor.`)
        const fix = 'Anchors do not cross files; share a schema under schemas.'
        return target ? undefined : reject(node, `*${node.source} has no anchor earlier in this file. ${fix}`)
      }
      if (node.anchor) anchors.set(node.anchor, node)
      const seen = new Set<string>()
      for (const { key } of isMap(node) ? node.items : []) {
        const name = keyText(key)
        if (name === '__proto__') reject(key, '__proto__ cannot be a key in JavaScript. Choose another name.')
        if (seen.has(name)) complain('duplicate', offsetOf(key) ?? 0, `${name} is given twice here. Keep one.`)
        if (name !== '<<') seen.add(name)
      }
      return undefined
    },
  })
  return usable
}
